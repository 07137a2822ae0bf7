# CPack runs this on the staged files, for what Debian expects and CPack does not do.
set(usr ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})

file(GLOB_RECURSE pages ${usr}/*.1)
execute_process(COMMAND gzip --best --no-name ${pages} COMMAND_ERROR_IS_FATAL ANY)

file(GLOB_RECURSE archives ${usr}/*.a)
execute_process(COMMAND ${CPACK_PROFKIT_STRIP} --strip-debug ${archives} COMMAND_ERROR_IS_FATAL ANY)

# Folders would otherwise have the umask of whoever built the package.
execute_process(COMMAND chmod -R u=rwX,go=rX ${usr} COMMAND_ERROR_IS_FATAL ANY)
