#include "fleet/server.h"

#include "base/system.h"
#include "base/text.h"

#include <sys/stat.h>

#define PASSWORD_FILE PK_FLEET_PASSWORD "_FILE"
#define TIMEOUT "CLICKHOUSE_TIMEOUT"
#define REPLY_LIMIT (UINT64_C(2) << 30)
/* Rows must be in their shard when the reply comes, and be stored again after they expired. */
#define INSERT_SETTINGS "&insert_distributed_sync=1&insert_deduplicate=0"
enum {
    DEFAULT_PATIENCE = 120,
    CONNECT_PATIENCE = 10,
    QUOTED_BYTES = 400,
    UNKNOWN_TABLE = 60,
    UNKNOWN_DATABASE = 81,
    NOT_ENOUGH_SPACE = 243
};

struct request {
    const char *statement;
    const pk_bytes *data;     /* or NULL */
    const pk_fleet_set *sets; /* or NULL */
    bool names_database;
};

/* ---- Opening ---- */

static pk_error *read_password(pk_fleet *fleet)
{
    const char *path = getenv(PASSWORD_FILE), *given = getenv(PK_FLEET_PASSWORD);
    if (!path || !*path) {
        fleet->password = given && *given ? pk_strdup(given) : NULL;
        return NULL;
    }
    PK_AUTO_FREE char *text = pk_read_text("%s", path);
    if (!text)
        return pk_fail_errno(errno, PASSWORD_FILE ": cannot read %s", path);
    /* A zero byte, as in UTF-16, would cut the password short. */
    struct stat status;
    if (pk_has_utf16_mark(text) ||
        (stat(path, &status) == 0 && (size_t)status.st_size > strlen(text) + 1))
        return pk_fail(PASSWORD_FILE ": %s is UTF-16 or has zero bytes; save it as UTF-8", path);
    char *line = text + pk_mark_length(text);
    line += strspn(line, "\r\n");
    size_t length = strcspn(line, "\r\n");
    if (!length || line[length + strspn(line + length, " \t\r\n")])
        return pk_fail(PASSWORD_FILE ": %s must hold the password alone, as one line of UTF-8",
                       path);
    fleet->password = pk_format("%.*s", (int)length, line);
    return NULL;
}

pk_error *pk_fleet_open(pk_fleet *fleet, const char *url)
{
    *fleet = (pk_fleet){.patience = DEFAULT_PATIENCE};
    const char *timeout = getenv(TIMEOUT);
    char *end = "";
    if (timeout && *timeout)
        fleet->patience = strtol(timeout, &end, 10);
    if (*end || fleet->patience < 1 || fleet->patience > PK_DAY)
        return pk_fail_usage(NULL, TIMEOUT ": '%s' is not a number of seconds", timeout);
    pk_error *error;
    if ((error = pk_curl_load(&fleet->curl)) ||
        (error = pk_fleet_url_parse(&fleet->curl, url, &fleet->url)))
        return error;
    return read_password(fleet);
}

void pk_fleet_close(pk_fleet *fleet)
{
    if (fleet->connection)
        fleet->curl.easy_cleanup(fleet->connection);
    pk_fleet_url_clear(&fleet->url);
    free(fleet->password);
    *fleet = (pk_fleet){0};
}

/* ---- Errors ---- */

static const char *cure_of(long code, const char *text)
{
    if (code == NOT_ENOUGH_SPACE || strstr(text, "No space left"))
        return "; its disk is full, and `profkit fleet expire` makes room";
    switch (code) {
    case 192: /* UNKNOWN_USER */
    case 193: /* WRONG_PASSWORD */
    case 194: /* REQUIRED_PASSWORD */
    case 516: /* AUTHENTICATION_FAILED */
        return "; give the user as USER@HOST in the URL, and the password in " PK_FLEET_PASSWORD
               " or " PASSWORD_FILE;
    case 164: /* READONLY */
    case 497: /* ACCESS_DENIED */
        return "; this needs a user who may write";
    case 242: /* TABLE_IS_READ_ONLY */
        return "; try again when the server has its ZooKeeper or Keeper back";
    case 252: /* TOO_MANY_PARTS */
        return "; it is behind with merging, so try again later";
    case 159: /* TIMEOUT_EXCEEDED */
    case 241: /* MEMORY_LIMIT_EXCEEDED */
        return "; try again later, or choose fewer recordings";
    default:
        return "";
    }
}

/* The text of an exception in a reply, from `start` on; or NULL. */
static const char *exception_in(const pk_bytes *body, size_t start)
{
    const char *text = (const char *)body->rows + start;
    const char *code = memmem(text, body->count - start, "Code: ", strlen("Code: "));
    return code && strstr(code, "Exception") ? code : NULL;
}

static pk_error *fail_with_exception(pk_fleet *fleet, const char *exception)
{
    long code = strtol(exception + strlen("Code: "), NULL, 10);
    fleet->lacks_table = code == UNKNOWN_TABLE || code == UNKNOWN_DATABASE;
    const char *start = strstr(exception, "Exception: ");
    PK_AUTO_FREE char *text = pk_strdup(start ? start + strlen("Exception: ") : exception);
    const char *password = fleet->password;
    for (char *found = text; password && (found = strstr(found, password));
         found += strlen(password))
        memset(found, '*', strlen(password));
    *(strstr(text, ", e.what() =") ?: strchrnul(text, '\n')) = '\0';
    return pk_fail("the server says: %.*s (code %ld)%s", QUOTED_BYTES, text, code,
                   cure_of(code, text));
}

static pk_error *fail_to_transfer(const pk_fleet *fleet, CURLcode code, const char *detail)
{
    if (code == CURLE_WRITE_ERROR)
        return pk_fail("a reply is over the limit of %s; choose fewer recordings",
                       pk_byte_size(REPLY_LIMIT).text);
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return pk_fail("the server was silent for %ld s; try again, or raise " TIMEOUT,
                       fleet->patience);
    const char *cure =
        code == CURLE_PEER_FAILED_VERIFICATION
            ? "if its certificate is from an authority of your own, name that in SSL_CERT_FILE"
        : code == CURLE_SSL_CONNECT_ERROR ? "for a port without TLS, use " PK_FLEET_SCHEME
        : code == CURLE_PARTIAL_FILE      ? "its reply broke off, so try again"
                                          : "check that it runs, and that this is its HTTP port";
    return pk_fail("cannot talk to the server: %s; %s",
                   *detail ? detail : fleet->curl.easy_strerror(code), cure);
}

/* ---- Requests ---- */

struct transfer {
    const pk_fleet *fleet;
    pk_bytes *body;
    curl_off_t moved;
    uint64_t moved_at;
};

static size_t receive(char *bytes, size_t one, size_t size, void *context)
{
    (void)one;
    pk_bytes *body = ((struct transfer *)context)->body;
    if (body->count + (uint64_t)size > REPLY_LIMIT)
        return 0;
    pk_append(body, bytes, size);
    return size;
}

static int has_stalled(void *context, curl_off_t to_receive, curl_off_t received,
                       curl_off_t to_send, curl_off_t sent)
{
    (void)to_receive;
    (void)to_send;
    struct transfer *transfer = context;
    uint64_t now = pk_now(CLOCK_MONOTONIC);
    if (received + sent != transfer->moved || !transfer->moved_at)
        transfer->moved_at = now;
    transfer->moved = received + sent;
    return now - transfer->moved_at > (uint64_t)transfer->fleet->patience * PK_SECOND;
}

static void add_parameter(const pk_fleet *fleet, pk_scratch *url, const char *name,
                          const char *suffix, const char *value)
{
    char *escaped = fleet->curl.easy_escape(fleet->connection, value, 0);
    pk_text_append(url, "&%s%s=%s", name, suffix, escaped);
    fleet->curl.free(escaped);
}

static curl_mime *attach_sets(const pk_fleet *fleet, const pk_fleet_set *sets, pk_scratch *url)
{
    const pk_curl *curl = &fleet->curl;
    curl_mime *form = curl->mime_init(fleet->connection);
    for (const pk_fleet_set *set = sets; set->name; set++) {
        add_parameter(fleet, url, set->name, "_structure", set->columns);
        add_parameter(fleet, url, set->name, "_format", "RowBinary");
        curl_mimepart *part = curl->mime_addpart(form);
        curl->mime_name(part, set->name);
        curl->mime_filename(part, set->name);
        curl->mime_data(part, set->rows.count ? set->rows.rows : "",
                        (size_t)set->rows.count * set->rows.stride);
    }
    return form;
}

#define SET(option, value) fleet->curl.easy_setopt(fleet->connection, CURLOPT_##option, (value))

/* Returns the form that it may have made. */
static curl_mime *set_request(pk_fleet *fleet, const struct request *request)
{
    PK_AUTO_VECTOR pk_scratch url = {0};
    pk_text_append(&url, "%s/?default_format=RowBinary%s", fleet->url.http,
                   request->data ? INSERT_SETTINGS : "");
    if (!request->names_database)
        add_parameter(fleet, &url, "database", "", fleet->url.database);
    if (request->data || request->sets)
        add_parameter(fleet, &url, "query", "", request->statement);
    curl_mime *form = request->sets ? attach_sets(fleet, request->sets, &url) : NULL;
    SET(URL, url.rows);
    if (form) {
        SET(MIMEPOST, form);
    } else if (request->data) {
        SET(POSTFIELDS, request->data->rows);
        SET(POSTFIELDSIZE_LARGE, (curl_off_t)request->data->count);
        /* If a reused connection ends without a reply, libcurl sends the rows once more. */
        SET(FRESH_CONNECT, 1L);
    } else {
        SET(POSTFIELDS, request->statement);
    }
    return form;
}

static void set_connection(pk_fleet *fleet)
{
    SET(NOSIGNAL, 1L);
    SET(USERAGENT, "profkit");
    if (fleet->url.is_local)
        SET(PROXY, ""); /* its localhost is another machine, and it would get the password */
    SET(CONNECTTIMEOUT, PK_MIN(fleet->patience, (long)CONNECT_PATIENCE));
    const char *user = fleet->url.user ?: getenv("CLICKHOUSE_USER");
    if ((user && *user) || fleet->password) {
        SET(USERNAME, user && *user ? user : "default");
        SET(PASSWORD, fleet->password ?: "");
    }
    const char *authorities = getenv("SSL_CERT_FILE");
    if (authorities && *authorities)
        SET(CAINFO, authorities);
}

/* `reply` gets the body, and with `types` its rows. */
static pk_error *send_request(pk_fleet *fleet, const struct request *request, pk_reply *reply,
                              const char *types)
{
    const pk_curl *curl = &fleet->curl;
    fleet->lacks_table = false;
    if (!fleet->connection && !(fleet->connection = curl->easy_init()))
        return pk_fail("libcurl could not be started");
    struct transfer transfer = {.fleet = fleet, .body = &reply->body};
    char detail[CURL_ERROR_SIZE] = "";
    set_connection(fleet);
    curl_mime *form = set_request(fleet, request);
    SET(ERRORBUFFER, detail);
    SET(WRITEFUNCTION, receive);
    SET(WRITEDATA, &transfer);
    SET(XFERINFOFUNCTION, has_stalled);
    SET(XFERINFODATA, &transfer);
    SET(NOPROGRESS, 0L);
    CURLcode code = curl->easy_perform(fleet->connection);
    long status = 0;
    curl->easy_getinfo(fleet->connection, CURLINFO_RESPONSE_CODE, &status);
    curl->easy_reset(fleet->connection);
    curl->mime_free(form);

    pk_push(&reply->body, '\0');
    reply->body.count--;
    size_t whole = types ? pk_reply_begin(reply, types) : 0;
    const char *exception = exception_in(&reply->body, whole);
    if (exception)
        return fail_with_exception(fleet, exception);
    if (code != CURLE_OK)
        return fail_to_transfer(fleet, code, detail);
    if (status != 200)
        return pk_fail("the reply has HTTP status %ld; check that this is ClickHouse's HTTP port, "
                       "and any proxy before it",
                       status);
    /* A statement for a cluster gets a row from each server. */
    if (whole < reply->body.count && !request->names_database)
        return pk_fail("the reply is cut off, or is not ClickHouse's; check that this is its HTTP "
                       "port");
    return NULL;
}

pk_error *pk_fleet_select(pk_fleet *fleet, pk_reply *reply, const pk_fleet_set *sets,
                          const char *types, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    PK_AUTO_FREE char *rest = NULL;
    if (vasprintf(&rest, format, arguments) < 0)
        pk_out_of_memory();
    va_end(arguments);
    PK_AUTO_FREE char *statement = pk_format("SELECT toUInt8(%d), %s", PK_ROW_MARK, rest);
    reply->body.count = 0;
    pk_error *error = send_request(fleet, &(struct request){statement, .sets = sets}, reply, types);
    if (error)
        pk_reply_clear(reply);
    return error;
}

pk_error *pk_fleet_insert(pk_fleet *fleet, const char *table, const pk_bytes *rows)
{
    PK_AUTO_FREE char *statement = pk_format("INSERT INTO %s FORMAT RowBinary", table);
    PK_AUTO_REPLY pk_reply reply = {0};
    return rows->count
               ? send_request(fleet, &(struct request){statement, .data = rows}, &reply, NULL)
               : NULL;
}

pk_error *pk_fleet_execute(pk_fleet *fleet, const char *statement)
{
    PK_AUTO_REPLY pk_reply reply = {0};
    return send_request(fleet, &(struct request){statement, .names_database = true}, &reply, NULL);
}
