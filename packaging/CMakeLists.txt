# The installed tree, its mirror in the build folder, and the packages.
#
# The parts find each other by relative paths, so the folders are fixed, and GNUInstallDirs is not
# used. No file names the prefix.

set(mirrored)

# Whatever the umask, everyone may read what is installed. CMake's own setting for new folders does
# not override it. A folder that exists keeps its mode.
function(install_folder path)
  get_property(made DIRECTORY PROPERTY installed_folders)
  if(NOT path IN_LIST made)
    set_property(DIRECTORY APPEND PROPERTY installed_folders "${path}")
    install(CODE "execute_process(COMMAND sh -c [[umask 022 && mkdir -p -- \"$0\"]]
                  \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${path}\")")
  endif()
endfunction()

# Puts `source` at PREFIX/`path`, in both trees.
function(ship source path)
  set(copy "${PROJECT_BINARY_DIR}/${path}")
  add_custom_command(OUTPUT "${copy}" DEPENDS "${source}" COMMENT "" VERBATIM
                     COMMAND "${CMAKE_COMMAND}" -E copy "${source}" "${copy}")
  set(mirrored ${mirrored} "${copy}" PARENT_SCOPE)
  get_filename_component(folder "${path}" DIRECTORY)
  install_folder("${folder}")
  if(folder STREQUAL bin)
    install(PROGRAMS "${copy}" DESTINATION "${folder}")
  else()
    install(FILES "${copy}" DESTINATION "${folder}")
  endif()
endfunction()

# Ships the files in or under the checkout's folder `from` that match the patterns.
function(ship_matching from to)
  set(root "${PROJECT_SOURCE_DIR}/${from}")
  list(TRANSFORM ARGN PREPEND "${root}/")
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE "${root}" ${ARGN})
  foreach(name IN LISTS names)
    ship("${root}/${name}" "${to}/${name}")
  endforeach()
  set(mirrored ${mirrored} PARENT_SCOPE)
endfunction()

ship_matching(launcher bin pyunwind)
ship_matching(core/python share/pyunwind *.py *.html *.css *.js)
ship_matching(gdb-plugin share/pyunwind *.py)
ship_matching(lldb-plugin share/pyunwind *.py)
ship_matching(launcher share/pyunwind *.py)
install(SCRIPT compile-python.cmake)

ship("${PROJECT_SOURCE_DIR}/README.md" share/doc/pyunwind/README.md)
ship("${PROJECT_SOURCE_DIR}/LICENSE" share/doc/pyunwind/LICENSE)
ship("${PROJECT_SOURCE_DIR}/LICENSE" share/doc/pyunwind/copyright) # where Debian looks
ship_matching(docs share/doc/pyunwind/docs *.md *.png *.svg)
ship_matching(examples share/doc/pyunwind/examples *.py *.c CMakeLists.txt)

install_folder(lib)
install(TARGETS pyunwind LIBRARY DESTINATION lib PERMISSIONS
        OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
if(TARGET pyunwind-shell)
  install_folder(lib/pyunwind)
  install(TARGETS pyunwind-shell LIBRARY DESTINATION lib/pyunwind PERMISSIONS
          OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
endif()
ship_matching(core/include include *.h)

include(CMakePackageConfigHelpers)
get_target_property(soversion pyunwind SOVERSION)
write_basic_package_version_file(pyunwind-config-version.cmake COMPATIBILITY SameMinorVersion)
file(GENERATE OUTPUT pyunwind-config.cmake
     INPUT "${CMAKE_CURRENT_SOURCE_DIR}/pyunwind-config.cmake.in")
configure_file(pyunwind.pc.in pyunwind.pc @ONLY)
foreach(path cmake/pyunwind/pyunwind-config.cmake cmake/pyunwind/pyunwind-config-version.cmake
             pkgconfig/pyunwind.pc)
  get_filename_component(name "${path}" NAME)
  ship("${CMAKE_CURRENT_BINARY_DIR}/${name}" "lib/${path}")
endforeach()

add_custom_target(plugin ALL DEPENDS ${mirrored})
if(TARGET pyunwind-shell)
  add_dependencies(plugin pyunwind-shell)
endif()

set(CPACK_GENERATOR TGZ)
if(EXISTS /etc/debian_version)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PROJECT_CONFIG_FILE "${CMAKE_CURRENT_SOURCE_DIR}/check-tools.cmake")
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_SOURCE_DIR}/before-packing.cmake")
set(CPACK_PACKAGE_VENDOR "The pyunwind authors")
set(CPACK_PACKAGE_CONTACT "${CPACK_PACKAGE_VENDOR}")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${PROJECT_DESCRIPTION}")
set(CPACK_PACKAGE_DESCRIPTION
    "A debugger plugin that shows the Python stacks of a CPython process or core,
and profiles a live process, without debug information. The package also has
a launcher for the shell, and the C library with its header.")
string(TOLOWER "pyunwind-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}"
       CPACK_PACKAGE_FILE_NAME)
set(CPACK_STRIP_FILES ON) # debug information names the build's folders
set(CPACK_SOURCE_GENERATOR "") # CPack's would take in the build folder and .git; use git archive

configure_file(debian/shlibs.in shlibs @ONLY)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "python3 (>= 3.8)")
# The library and the launcher need no debugger.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gdb | lldb")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA postinst prerm triggers)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/debian/")
list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${CMAKE_CURRENT_BINARY_DIR}/shlibs")
include(CPack)
