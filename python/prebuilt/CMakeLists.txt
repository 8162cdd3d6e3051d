# ci/wheel gives this to the wheel's builder in place of assay's own project, so that nothing is compiled twice.
# It sets `build` to the folder of the objects.
cmake_minimum_required(VERSION 3.25)
project(assay_prebuilt LANGUAGES NONE)

add_custom_target(assay-python)
install(CODE "execute_process(COMMAND [==[${CMAKE_COMMAND}]==] --install [==[${build}]==] --component python --strip
                              --prefix \"\${CMAKE_INSTALL_PREFIX}\" COMMAND_ERROR_IS_FATAL ANY)"
        COMPONENT python)
