/* A service that saves the moments before each request that was too slow, and only those. */
#include <profkit/client.h>
#include <time.h>

#define TOO_SLOW 0.2 /* seconds of CPU time */

static void check(pk_error *error)
{
    if (!error)
        return;
    fprintf(stderr, "%s\n", error->message);
    pk_error_destroy(error);
    exit(1);
}

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

__attribute__((noinline)) static double work_for(double seconds)
{
    double end = cpu_seconds() + seconds;
    while (cpu_seconds() < end)
        for (volatile int turn = 0; turn < 100000; turn = turn + 1)
            continue;
    return end;
}

__attribute__((noinline)) static void rebuild_index(void)
{
    printf("rebuilt the index by %.1f s\n", work_for(0.3));
}

static void serve(int request)
{
    work_for(0.01);
    if (request == 20)
        rebuild_index();
}

int main(void)
{
    const char *flags[] = {"--backtrack", "5s", NULL};
    pk_client_options options = {.size = sizeof options, .output = "slow.data", .flags = flags};
    pk_client *client;
    check(pk_client_start(&options, &client));
    for (int request = 0; request < 30; request++) {
        double began = cpu_seconds();
        serve(request);
        if (cpu_seconds() - began < TOO_SLOW)
            continue;
        char *path;
        check(pk_client_output(client, &path));
        printf("request %d was slow: %s\n", request, path);
        free(path);
    }
    check(pk_client_stop(client));
    return 0;
}
