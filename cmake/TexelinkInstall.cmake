# The rules for `cmake --install` and CPack. An installation can be moved: all its paths are relative.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/texelink)
set(carried_dir ${CMAKE_INSTALL_LIBDIR}/texelink)

# The C++ runtime has a folder of its own, so that an application's newer one is never hidden by it.
function(find_libraries_at target folder)
    set_target_properties(${target} PROPERTIES INSTALL_RPATH "${folder};${folder}/texelink;${folder}/texelink/cxx")
endfunction()

foreach(part IN LISTS texelink_parts)
    find_libraries_at(texelink_${part} "$ORIGIN")
    install(TARGETS texelink_${part} EXPORT texelink-${part})
    install(EXPORT texelink-${part} NAMESPACE texelink:: DESTINATION ${package_dir})
endforeach()
install(DIRECTORY engine/include/texelink cuda/texelink shaders/texelink DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE README.md assets/Inter-LICENSE.txt DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(find_private_packages TRUE)
if(BUILD_SHARED_LIBS OR TEXELINK_TOOL_PREFIX)
    set(find_private_packages FALSE)
endif()
configure_package_config_file(cmake/texelink-config.cmake.in texelink-config.cmake
    INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_INCLUDEDIR carried_dir)
write_basic_package_version_file(texelink-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/EmbedFile.cmake cmake/FindImGui.cmake cmake/FindTexelinkZstd.cmake cmake/TexelinkEmbed.cmake
              ${PROJECT_BINARY_DIR}/texelink-config.cmake ${PROJECT_BINARY_DIR}/texelink-config-version.cmake DESTINATION ${package_dir})

if(TEXELINK_BUILD_PROGRAM)
    cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}/bin OUTPUT_VARIABLE to_lib)
    find_libraries_at(texelink "$ORIGIN/${to_lib}")
    # The program looks in share/texelink, beside its bin folder.
    install(TARGETS texelink DESTINATION bin)
    install(DIRECTORY assets DESTINATION share/texelink)
    install(DIRECTORY samples DESTINATION share/texelink)
    # One of the gallery's kernels includes this, and the viewer compiles them again when they are saved.
    install(FILES tools/support/quantizer.cuh DESTINATION share/texelink/tools/support)
endif()

if(TEXELINK_TOOL_PREFIX)
    if(NOT TEXELINK_BUILD_PROGRAM)
        message(FATAL_ERROR "TEXELINK_TOOL_PREFIX needs the program, from which the libraries to carry are found")
    endif()
    install(CODE "set(program \"$<TARGET_FILE:texelink>\")\nset(tools \"${TEXELINK_TOOL_PREFIX}\")\nset(folder \"${carried_dir}\")")
    install(SCRIPT cmake/CarryLibraries.cmake)
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME texelink-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git/" "^${PROJECT_SOURCE_DIR}/build/")
if(PROJECT_IS_TOP_LEVEL)
    include(CPack)
endif()
