# At install time: copies the libraries that `program` takes from the prefix `tools` into `folder`.

# conda-forge's Dear ImGui links an SDL2 that opens SDL3 at run time.
file(GLOB opened ${tools}/lib/libvulkan.so.1 ${tools}/lib/libSDL3.so.0)
execute_process(COMMAND ldd ${program} ${opened} OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "=> [^\n]+ \\(" linked "${listing}")
list(TRANSFORM linked REPLACE "^=> (.*) \\($" "\\1")
foreach(library IN LISTS linked opened)
    cmake_path(IS_PREFIX tools "${library}" NORMALIZE ours)
    cmake_path(GET library FILENAME name)
    set(destination "${CMAKE_INSTALL_PREFIX}/${folder}")
    if(name MATCHES "^lib(stdc\\+\\+|gcc_s)\\.")
        string(APPEND destination /cxx)
    endif()
    if(ours)
        file(REAL_PATH "${library}" contents)
        file(INSTALL "${contents}" DESTINATION "${destination}" RENAME ${name} MESSAGE_NEVER)
    endif()
endforeach()
