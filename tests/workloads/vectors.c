/* A loop that becomes AVX-512 or SVE code. It is only ever disassembled. */
#include <stdatomic.h>
#if defined(__ARM_FEATURE_SVE)
#include <arm_sve.h>
#endif

void scale(float *restrict out, const float *in, const int *at, const double *wide, long count);
void report(long count);

atomic_long calls;

void scale(float *restrict out, const float *in, const int *at, const double *wide, long count)
{
    calls++;
#if defined(__ARM_FEATURE_SVE)
    for (long i = 0; i < count; i += (long)svcntw()) {
        svbool_t live = svwhilelt_b32(i, count);
        svfloat32_t picked = svld1_gather_index(live, in, svld1(live, at + i));
        svst1(live, out + i, svmla_m(live, picked, svld1(live, in + i), (float)*wide));
    }
#else
    for (long i = 0; i < count; i++)
        out[i] = in[i] > 0 ? in[at[i]] * 3 + (float)wide[i] : -in[i];
#endif
    report(count);
    calls--;
}

__attribute__((noinline)) void report(long count)
{
    calls += count;
}
