# Each folder is a target, and sees the headers of only the targets that it links.
include("${CMAKE_CURRENT_LIST_DIR}/Unity.cmake")

if(CMAKE_CXX_FLAGS MATCHES "-ffast-math|-Ofast|-ffinite-math-only")
  message(FATAL_ERROR "assay cannot be built with fast math: the judges would not see a NaN.")
endif()

if(ASSAY_SANITIZE)
  # ASan finds most of what these three checks would, and they take a tenth of the build.
  set(sanitize -fsanitize=address,undefined -fno-sanitize=null,vptr,pointer-overflow -fno-sanitize-recover=all)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${sanitize}>")
  # Checks as calls compile a quarter faster than inlined ones. The judges' loops keep theirs inline.
  set(as_calls "$<AND:$<COMPILE_LANG_AND_ID:CXX,GNU>,$<NOT:$<STREQUAL:$<TARGET_PROPERTY:NAME>,assay_reference>>>")
  add_compile_options("$<${as_calls}:--param=asan-instrumentation-with-call-threshold=0>")
  add_link_options(-fsanitize=address,undefined)
endif()

function(assay_compile_options target)
  set(warnings -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wnon-virtual-dtor -Woverloaded-virtual)
  set(cxx ${warnings} -Wpedantic -Wold-style-cast -Wformat=2 -Wimplicit-fallthrough)
  # No contraction into FMA, so that a seed gives the same inputs on every processor.
  list(APPEND cxx -ffp-contract=off)
  list(APPEND cxx -fno-semantic-interposition)  # lets position-independent code inline its own functions
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # A complex product that comes out as NaN is not searched for an infinity, so that loops over them vectorise.
    list(APPEND cxx -fcx-fortran-rules)
    list(APPEND cxx -Wno-subobject-linkage)  # it takes each file of a unity group for a header
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    list(APPEND cxx -Wno-restrict)  # GCC 12 reports overlaps inside std::string that cannot happen
  endif()
  list(APPEND cxx "$<$<CONFIG:>:-O2>")  # in a project that sets no build type, the judges would crawl
  list(JOIN warnings "," host_warnings)
  set(cuda "-Xcompiler=${host_warnings}")
  if(ASSAY_WERROR)
    list(APPEND cxx -Werror)
    list(APPEND cuda --Werror=all-warnings -Xcompiler=-Werror)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${cxx}>" "$<$<COMPILE_LANGUAGE:CUDA>:${cuda}>")
endfunction()

# For code that spends its time in the system and in other layers. It then compiles in about half the time.
function(assay_optimise_lightly)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE "$<$<CONFIG:Release,RelWithDebInfo,>:-O1>$<$<CONFIG:None>:-O0>")
    if(ASSAY_SANITIZE)
      # Such code does no arithmetic on pointers, and ASan sees a null one. These checks are a quarter of its build.
      target_compile_options(${target} PRIVATE -fno-sanitize=null,vptr,alignment,pointer-overflow,nonnull-attribute)
    endif()
  endforeach()
endfunction()

# assay_glob(<variable> <pattern> [<regex of those to leave out>]): the files in the current folder that match.
function(assay_glob variable pattern)
  string(REGEX REPLACE "[][*?]" "[\\0]" literal "${CMAKE_CURRENT_SOURCE_DIR}")
  file(GLOB files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "${literal}/${pattern}")
  if(NOT files)
    message(FATAL_ERROR "assay: ${CMAKE_CURRENT_SOURCE_DIR} has no ${pattern}")
  elseif(ARGC GREATER 2)
    list(FILTER files EXCLUDE REGEX "${ARGV2}")
  endif()
  set(${variable} "${files}" PARENT_SCOPE)
endfunction()

# assay_library(assay_<name> <STATIC|OBJECT> <sources>...), which an outside project knows as assay::<name>.
function(assay_library target type)
  add_library(${target} ${type} ${ARGN})
  string(REPLACE "assay_" "" name "${target}")
  add_library(assay::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)  # for use in a shared library
  assay_compile_options(${target})
  assay_unite(${target})
endfunction()

# assay_layer(<target> <STATIC|OBJECT> <folder> <sources>...)
# Headers are included by their path from the project's root. The target's include directory holds a link to its
# own folder and nothing else, so an include that goes against the layering does not compile.
function(assay_layer target type folder)
  assay_library(${target} ${type} ${ARGN})
  set(root "${PROJECT_BINARY_DIR}/layers/${target}")
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY "${root}/${parent}")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${root}/${folder}" SYMBOLIC)
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${root}>" $<INSTALL_INTERFACE:include/assay>)
endfunction()
