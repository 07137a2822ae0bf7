profkit_add_plugin(SOURCES far.c link.c near.c protocol.c remote.c store.c)
