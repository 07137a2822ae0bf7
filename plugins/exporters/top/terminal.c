#include "terminal.h"

#include "base/system.h"

#include <fcntl.h>
#include <locale.h>
#include <ncurses.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <termios.h>

#define MESSAGE_START "profkit: "

enum {
    ESCAPE_MILLISECONDS = 30,
    LONGEST_TAIL = 4096,
    KEY_WAIT_MILLISECONDS = 200
};

static const int ENDING_SIGNALS[] = {SIGINT,  SIGTERM, SIGHUP, SIGQUIT,
                                     SIGSEGV, SIGABRT, SIGILL, SIGFPE};

/* A process has one terminal, and its signal handlers must find this. */
static struct {
    volatile sig_atomic_t is_ours;
    pid_t owner;
    SCREEN *screen;
    FILE *in;
    FILE *out;
    int out_fd;
    struct termios modes;
    char farewell[256];
    bool has_colours;
    struct sigaction earlier[PK_COUNT_OF(ENDING_SIGNALS)];
    int originals[STDERR_FILENO + 1]; /* of the standard streams, or -1 */
    off_t read_to;                    /* in what standard error holds */
} terminal;

/* It may run in a signal handler. */
static void release(void)
{
    if (!terminal.is_ours || getpid() != terminal.owner)
        return;
    terminal.is_ours = false;
    ssize_t size = write(terminal.out_fd, terminal.farewell, strlen(terminal.farewell));
    tcsetattr(terminal.out_fd, TCSADRAIN, &terminal.modes);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        int original = terminal.originals[fd];
        char bytes[LONGEST_TAIL];
        for (off_t at = 0;
             original >= 0 && fd != STDIN_FILENO && (size = pread(fd, bytes, sizeof bytes, at)) > 0;
             at += size)
            if ((size = write(original, bytes, (size_t)size)) <= 0)
                break;
        if (original >= 0) {
            dup2(original, fd);
            close(original);
        }
    }
}

static void on_ending_signal(int number)
{
    int saved = errno;
    release();
    for (size_t i = 0; i < PK_COUNT_OF(ENDING_SIGNALS); i++)
        if (ENDING_SIGNALS[i] == number)
            sigaction(number, &terminal.earlier[i], NULL);
    raise(number);
    errno = saved;
}

static void watch_signals(void)
{
    struct sigaction action = {.sa_handler = on_ending_signal, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < PK_COUNT_OF(ENDING_SIGNALS); i++)
        if (sigaction(ENDING_SIGNALS[i], NULL, &terminal.earlier[i]) == 0 &&
            terminal.earlier[i].sa_handler != SIG_IGN)
            sigaction(ENDING_SIGNALS[i], &action, NULL);
    atexit(release);
}

static void divert(int fd, int stand_in)
{
    terminal.originals[fd] = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    fcntl(stand_in, F_SETFL, O_APPEND);
    dup2(stand_in, fd);
}

static pk_error *divert_streams(void)
{
    PK_AUTO_FCLOSE FILE *output = NULL;
    PK_AUTO_FCLOSE FILE *errors = NULL;
    pk_error *error = pk_temporary_file(&output);
    if (error || (error = pk_temporary_file(&errors)))
        return error;
    /* A launched command must not take our keys. */
    PK_AUTO_CLOSE int nothing = isatty(STDIN_FILENO) ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1;
    if (nothing >= 0)
        divert(STDIN_FILENO, nothing);
    divert(STDOUT_FILENO, fileno(output));
    divert(STDERR_FILENO, fileno(errors));
    return NULL;
}

static void set_up_screen(bool wants_colours)
{
    static const char *const farewells[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    for (size_t i = 0; i < PK_COUNT_OF(farewells); i++) {
        const char *code = tigetstr(farewells[i]);
        size_t used = strlen(terminal.farewell);
        /* What follows $< asks for a delay, which only ncurses knows how to make. */
        if (code)
            snprintf(terminal.farewell + used, sizeof terminal.farewell - used, "%.*s",
                     (int)strcspn(code, "$"), code);
    }
    if (!tigetstr("rmcup"))
        strncat(terminal.farewell, "\r\n",
                sizeof terminal.farewell - strlen(terminal.farewell) - 1);
    cbreak();
    noecho();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    curs_set(0);
    set_escdelay(ESCAPE_MILLISECONDS);
    if ((terminal.has_colours =
             wants_colours && has_colors() && start_color() == OK && use_default_colors() == OK)) {
        init_pair(STYLE_OWN, COLOR_CYAN, -1);
        init_pair(STYLE_KERNEL, COLOR_MAGENTA, -1);
        init_pair(STYLE_HOT, COLOR_RED, -1);
    }
}

pk_error *terminal_take(const pk_output *output)
{
    static const char instead[] =
        "use `profkit record`, and then `profkit report` or `profkit annotate`";
    PK_AUTO_CLOSE int keys = isatty(STDIN_FILENO) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                  : open("/dev/tty", O_RDONLY | O_CLOEXEC);
    if (!(output->flags & PK_OUTPUT_TERMINAL) || keys < 0 || terminal.screen)
        return pk_fail_usage(
            NULL, "it needs a terminal to itself (over ssh: ssh -t); without one, %s", instead);
    terminal.in = fdopen(pk_take_fd(&keys), "r");
    terminal.out = fdopen(terminal.out_fd = fcntl(fileno(output->stream), F_DUPFD_CLOEXEC, 0), "w");
    if (!terminal.in || !terminal.out || tcgetattr(terminal.out_fd, &terminal.modes) != 0)
        return pk_fail_errno(errno, "cannot use the terminal");
    setlocale(LC_CTYPE, "");
    if (!(terminal.screen = newterm(NULL, terminal.out, terminal.in)) || !tigetstr("cup")) {
        tcsetattr(terminal.out_fd, TCSADRAIN, &terminal.modes);
        return pk_fail_usage(
            NULL, "it cannot draw on the terminal that TERM names; set TERM=xterm, or %s", instead);
    }
    terminal.owner = getpid();
    memset(terminal.originals, -1, sizeof terminal.originals);
    terminal.is_ours = true;
    watch_signals();
    set_up_screen(output->flags & PK_OUTPUT_COLOUR);
    return divert_streams();
}

void terminal_give_back(void)
{
    release();
    if (terminal.screen) {
        /* The handlers of ncurses would draw again. */
        signal(SIGTSTP, SIG_DFL);
        signal(SIGWINCH, SIG_DFL);
        delscreen(PK_TAKE(terminal.screen));
    }
    pk_fclose_at_exit_(&terminal.in);
    pk_fclose_at_exit_(&terminal.out);
    terminal.in = terminal.out = NULL;
}

bool terminal_is_ours(void)
{
    return terminal.is_ours;
}

int terminal_key(bool waits)
{
    int key = terminal.is_ours ? getch() : ERR;
    struct pollfd keys = {.fd = terminal.is_ours ? fileno(terminal.in) : -1, .events = POLLIN};
    if (key == ERR && poll(&keys, 1, waits ? KEY_WAIT_MILLISECONDS : 0) > 0 &&
        keys.revents & (POLLHUP | POLLERR))
        release();
    return key;
}

void terminal_write(enum style style, bool is_selected, const char *text)
{
    attr_t attributes = style == STYLE_HEADING || (!terminal.has_colours &&
                                                   (style == STYLE_OWN || style == STYLE_HOT))
                            ? A_BOLD
                        : terminal.has_colours && !is_selected ? (attr_t)COLOR_PAIR(style)
                                                               : A_NORMAL;
    attrset(attributes | (is_selected ? A_REVERSE : A_NORMAL));
    /* The last column stays free, so that the cursor never moves on to the next line. */
    int room = COLS - 1 - getcurx(stdscr);
    if (room > 0)
        addnstr(text, (int)pk_text_fitting(text, (size_t)room));
}

bool terminal_read_message(pk_scratch *message)
{
    struct stat status;
    if (!terminal.is_ours || fstat(STDERR_FILENO, &status) != 0 ||
        status.st_size <= terminal.read_to)
        return false;
    char tail[LONGEST_TAIL + 1] = {0};
    off_t from = PK_MAX(terminal.read_to, status.st_size - LONGEST_TAIL);
    terminal.read_to = status.st_size;
    const char *last = NULL;
    char *rest = pread(STDERR_FILENO, tail, LONGEST_TAIL, from) > 0 ? tail : NULL;
    for (const char *line; (line = strsep(&rest, "\n"));)
        last = pk_starts_with(line, MESSAGE_START) ? line + strlen(MESSAGE_START) : last;
    if (last) {
        message->count = 0;
        pk_text_append(message, "%s", last);
    }
    return last;
}
