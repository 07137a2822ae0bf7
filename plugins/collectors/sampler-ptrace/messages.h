/* What the helper, which watches the target, tells the host. */
#ifndef PLUGINS_COLLECTORS_SAMPLER_PTRACE_MESSAGES_H
#define PLUGINS_COLLECTORS_SAMPLER_PTRACE_MESSAGES_H

/* The kinds of pk_message. */
enum message_kind {
    MESSAGE_RAN,     /* `value` nanoseconds, with a snapshot */
    MESSAGE_UNSEEN,  /* `value` nanoseconds that threads ran between the rounds */
    MESSAGE_WAITED,  /* likewise, with pk_waited_flags */
    MESSAGE_BORN,    /* with a pk_task, its parent */
    MESSAGE_NAMED,   /* with the name, and pk_thread_name_flags */
    MESSAGE_MAPPED,  /* with lines of /proc/PID/maps */
    MESSAGE_ENDED,   /* the thread */
    MESSAGE_LOST,    /* `value` messages, which were samples if `flags` is set */
    MESSAGE_REFUSED, /* `value` is the process that traces the thread, or 0 */
    MESSAGE_SLOW,    /* the mean time between samples was `value`, far more than was asked for */
    MESSAGE_BIASED,  /* system calls have `value` percent of the samples, and `flags` of the time */
    MESSAGE_UNMENDED,  /* a stop may have cut a system call short */
    MESSAGE_WATERMARK, /* no later message is older */
};

/* The numbers of the events. */
enum {
    EVENT_CLOCK,
    EVENT_WAITS
};

#endif
