# A target's files are compiled in groups, so that a group parses and instantiates the library headers once. That halves
# the build. No two files of a target may use one private name.
#
# There is no switch for this, whatever a parent project sets: groups hide a missing include, so
# every user must get the groups that CI has compiled.

function(assay_unite target)
  set(after_each "#undef ASSAY_INSTANTIATE")  # each file's own list of explicit instantiations
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16 UNITY_BUILD_CODE_AFTER_INCLUDE "${after_each}")
  # CMake groups CUDA files only from version 3.31, so they are grouped here.
  get_target_property(files ${target} SOURCES)
  list(FILTER files INCLUDE REGEX "\\.cu$")
  list(LENGTH files count)
  if(count LESS 2)
    return()
  endif()
  set_source_files_properties(${files} PROPERTIES HEADER_FILE_ONLY ON SKIP_UNITY_BUILD_INCLUSION ON)
  set(size 6)
  math(EXPR last "${count} - 1")
  foreach(first RANGE 0 ${last} ${size})
    list(SUBLIST files ${first} ${size} members)
    set(includes "")
    foreach(file IN LISTS members)
      cmake_path(ABSOLUTE_PATH file)
      string(APPEND includes "#include \"${file}\"\n${after_each}\n")
    endforeach()
    set(group "${CMAKE_CURRENT_BINARY_DIR}/unity/${target}_${first}.cu")
    file(CONFIGURE OUTPUT "${group}" CONTENT "@includes@" @ONLY)
    set_source_files_properties("${group}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    target_sources(${target} PRIVATE "${group}")
  endforeach()
endfunction()
