# Run at installation: copies the host libraries that match `assay_bundled` into the package. A wheel cannot hold the
# links that install(RUNTIME_DEPENDENCY_SET) would make, so each file gets the one name by which it is asked for.
set(package "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/assay")
file(GET_RUNTIME_DEPENDENCIES RESOLVED_DEPENDENCIES_VAR libraries EXECUTABLES "${assay_report}" MODULES "${assay_runner}"
     PRE_INCLUDE_REGEXES "${assay_bundled}" PRE_EXCLUDE_REGEXES ".")
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  file(COPY_FILE "${library}" "${package}/lib/assay/${name}")
endforeach()
