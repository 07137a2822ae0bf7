/* The C half of acme.Native. It finds its own way through the JNI table, and so needs no JDK. */

/* Indexes into JNINativeInterface, from the JNI specification. */
enum {
    GET_STATIC_METHOD_ID = 113,
    CALL_STATIC_VOID_METHOD_A = 143
};

typedef void (*const *jni_env)(void);
typedef void *(*get_method)(jni_env *, void *class, const char *name, const char *signature);
typedef void (*call_method)(jni_env *, void *class, void *method, const void *arguments);

static volatile unsigned sink;

__attribute__((noinline)) static void spin_in_c(void)
{
    for (unsigned turn = 0; turn < 100000; turn++)
        sink = sink * 31 + turn;
}

void Java_acme_Native_down(jni_env *env, void *class);

void Java_acme_Native_down(jni_env *env, void *class)
{
    void *up = ((get_method)(*env)[GET_STATIC_METHOD_ID])(env, class, "up", "()V");
    ((call_method)(*env)[CALL_STATIC_VOID_METHOD_A])(env, class, up, 0);
    spin_in_c();
    sink++; /* so that neither is a tail call */
}
