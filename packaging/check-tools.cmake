# CPack runs this for each package. Without the tool, it would leave out the libraries' dependencies.
if(CPACK_GENERATOR STREQUAL DEB)
  find_program(shlibdeps dpkg-shlibdeps)
  if(NOT shlibdeps)
    message(FATAL_ERROR "A .deb needs dpkg-shlibdeps. Install dpkg-dev, or use `cpack -G TGZ`.")
  endif()
endif()
