/* With Debian's libpython3.11.a, this makes a CPython that can be linked as BOLT wants it. */
int Py_BytesMain(int argc, char **argv);

int main(int argc, char **argv)
{
    return Py_BytesMain(argc, argv);
}
