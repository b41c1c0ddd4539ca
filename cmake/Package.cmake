# What `cmake --install` installs, and the Debian package that `cpack` makes of it. Nothing here
# depends on the prefix: systemd looks for the unit and the program under both /usr and /usr/local.
include(GNUInstallDirs)
install(TARGETS ebb-server)
install(FILES packaging/ebb.service DESTINATION lib/systemd/system)
install(FILES packaging/ebb.conf DESTINATION ${CMAKE_INSTALL_DATADIR}/ebb)
install(FILES packaging/ebb-server.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
# The licences of what is compiled into the program.
foreach(package libabsl-dev libjs-chart.js liblua5.1-0-dev libmsgpack-cxx-dev libxxhash-dev
                lua-bitop-dev nlohmann-json3-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences
          RENAME ${package} OPTIONAL)
endforeach()
install(FILES CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "Ebb maintainers" CACHE STRING "The maintainer that the package names")
set(CPACK_PACKAGE_DESCRIPTION
    "Ebb takes the place of Redis without a change to the application.
This package has the server, a systemd unit and a sample configuration.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS adduser)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS redis-tools)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/packaging/debian/*)
include(CPack)
