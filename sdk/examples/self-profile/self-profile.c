/* An example of the client library: it profiles only the second of its three phases. */
#include <profkit/client.h>
#include <time.h>

static volatile unsigned long result;

static void work(unsigned long factor)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 4; clock() < end;)
        for (unsigned long i = 0; i < 100000; i++)
            result += i * factor;
}

__attribute__((noinline)) static void load(void)
{
    work(1);
    puts("loaded");
}

__attribute__((noinline)) static void solve(void)
{
    work(2);
    puts("solved");
}

__attribute__((noinline)) static void save(void)
{
    work(3);
    puts("saved");
}

static void check(pk_error *error)
{
    if (error) {
        fprintf(stderr, "self-profile: %s\n", error->message);
        pk_error_destroy(error);
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv)
{
    pk_client_options options = {
        .size = sizeof options,
        .paused = 1,
        .output = argc > 1 ? argv[1] : "solve.data",
    };
    pk_client *client;
    check(pk_client_start(&options, &client));

    load();
    check(pk_client_resume(client));
    solve();
    check(pk_client_pause(client));
    save();

    check(pk_client_stop(client));
    return EXIT_SUCCESS;
}
