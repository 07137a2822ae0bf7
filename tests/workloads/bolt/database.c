/*
 * A small shop on SQLite, in memory: each round parses, plans and runs a mix of statements, and
 * the end prints a checksum of all results. Usage: database ROUNDS SEED
 */
#include <stdio.h>
#include <stdlib.h>

/* Declared here, so that only the benchmark needs SQLite's development package. */
typedef struct sqlite3 sqlite3;
int sqlite3_open(const char *path, sqlite3 **database);
int sqlite3_exec(sqlite3 *database, const char *sql, int (*on_row)(void *, int, char **, char **),
                 void *context, char **error);

static const char SCHEMA[] =
    "CREATE TABLE customer(id INTEGER PRIMARY KEY, name TEXT UNIQUE, city TEXT, spent REAL);"
    "CREATE TABLE item(id INTEGER PRIMARY KEY, title TEXT, price REAL, details TEXT);"
    "CREATE TABLE sale(id INTEGER PRIMARY KEY, customer REFERENCES customer, item, amount, day);"
    "CREATE INDEX by_customer ON sale(customer, day); CREATE INDEX by_item ON sale(item);"
    "CREATE TRIGGER pay AFTER INSERT ON sale BEGIN UPDATE customer SET spent = spent + "
    "  new.amount * (SELECT price FROM item WHERE id = new.item) WHERE id = new.customer; END;"
    "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 999) "
    "  INSERT INTO customer SELECT i, printf('customer %d', i), 'city ' || (i % 40), 0 FROM n;"
    "INSERT INTO item SELECT id, hex(name), 1 + id % 97 / 4.0, json_object('size', id % 5) "
    "  FROM customer;";

/* Each follows a WITH clause, in which `pick` has two random numbers below 1000. */
static const char *const STATEMENTS[] = {
    "INSERT INTO sale(customer, item, amount, day) "
    "  SELECT a, b, 1 + a % 5, date('2026-01-01', '+' || (b % 365) || ' days') FROM pick",
    "SELECT name, title, amount * price FROM pick, sale JOIN customer c ON c.id = customer "
    "  JOIN item i ON i.id = item WHERE customer = a ORDER BY day DESC LIMIT 5",
    "SELECT city, count(*), avg(spent) FROM pick, customer WHERE id BETWEEN a AND a + 10 "
    "  GROUP BY city HAVING count(*) > 0",
    "SELECT day, sum(amount) OVER (ORDER BY day) FROM sale WHERE item = (SELECT b FROM pick)",
    "UPDATE item SET price = round(price * 1.01, 2), details = json_set(details, '$.sold', 1) "
    "  WHERE id IN (SELECT a FROM pick UNION SELECT b FROM pick)",
    "SELECT upper(name) FROM pick, customer WHERE id = b AND name LIKE '%er%' "
    "  AND NOT EXISTS (SELECT 1 FROM sale WHERE customer = b AND amount > 4)",
    "DELETE FROM sale WHERE customer = (SELECT b FROM pick) AND day < '2026-07-01'",
};

static int add_row(void *checksum, int count, char **values, char **names)
{
    (void)names;
    for (int i = 0; i < count; i++)
        for (const char *letter = values[i]; letter && *letter; letter++)
            *(unsigned *)checksum = *(unsigned *)checksum * 31 + (unsigned char)*letter;
    return 0;
}

int main(int argc, char **argv)
{
    sqlite3 *database;
    if (argc != 3 || sqlite3_open(":memory:", &database) != 0)
        return 2;
    srandom(strtoul(argv[2], NULL, 10));
    unsigned checksum = 0;
    char *error = NULL;
    sqlite3_exec(database, SCHEMA, NULL, NULL, &error);
    for (long round = strtol(argv[1], NULL, 10); round > 0 && !error; round--) {
        for (size_t i = 0; i < sizeof STATEMENTS / sizeof *STATEMENTS && !error; i++) {
            char sql[512];
            long a = random() % 1000, b = random() % 1000;
            snprintf(sql, sizeof sql, "WITH pick(a, b) AS (VALUES (%ld, %ld)) %s", a, b,
                     STATEMENTS[i]);
            sqlite3_exec(database, sql, add_row, &checksum, &error);
        }
    }
    if (error)
        fprintf(stderr, "%s\n", error);
    printf("%u\n", checksum);
    return error != NULL;
}
