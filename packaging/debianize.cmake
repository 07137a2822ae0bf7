# CPack runs this on the staged files, for what Debian expects and CPack does not do.
set(usr ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})

file(GLOB_RECURSE pages ${usr}/*.1)
execute_process(COMMAND gzip --best --no-name ${pages} COMMAND_ERROR_IS_FATAL ANY)

file(GLOB_RECURSE archives ${usr}/*.a)
execute_process(COMMAND ${CPACK_PROFKIT_STRIP} --strip-debug ${archives} COMMAND_ERROR_IS_FATAL ANY)

# The package depends on what its binaries link, but for the optional plugins, which have a note.
file(GLOB_RECURSE binaries ${usr}/*.so)
file(GLOB_RECURSE optional ${usr}/*.so.note)
list(TRANSFORM optional REPLACE "[.]note$" "")
list(REMOVE_ITEM binaries ${optional})
set(source ${CPACK_TOPLEVEL_DIRECTORY}/shlibdeps)
file(WRITE ${source}/debian/control "")
file(MAKE_DIRECTORY ${CPACK_TEMPORARY_DIRECTORY}/DEBIAN) # by which it knows a package's root
execute_process(COMMAND dpkg-shlibdeps -O --warnings=0 --ignore-missing-info
                        ${usr}/bin/profkit ${binaries}
                WORKING_DIRECTORY ${source} OUTPUT_VARIABLE depends OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE_RECURSE ${CPACK_TEMPORARY_DIRECTORY}/DEBIAN)
string(REPLACE "shlibs:Depends=" "" CPACK_DEBIAN_PACKAGE_DEPENDS "${depends}")

# Folders would otherwise have the umask of whoever built the package.
execute_process(COMMAND chmod -R u=rwX,go=rX ${usr} COMMAND_ERROR_IS_FATAL ANY)
