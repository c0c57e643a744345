find_package(doctest REQUIRED)

add_executable(texelink-tests
    base/format_test.cpp
    cli/cli_test.cpp
    cpu/hardware_data_test.cpp
    cpu/hardware_hash_test.cpp
    cpu/instruction_test.cpp
    cpu/program_test.cpp
    cpu/texture_test.cpp
    cpu/vulkan_sampler_test.cpp
    double/arrays.cpp
    double/driver.cpp
    double/exports.cpp
        double/faults.cpp
    driver/contract_test.cpp
    driver/failure_test.cpp

    headers/typed_test.cpp
        interop/embedding_test.cpp
    interop/endurance_test.cpp
    interop/handoff_test.cpp

    io/image_file_test.cpp
    numeric/kernel_test.cpp
    numeric/narrow_test.cpp
    ptx/parser_test.cpp
    render/renderer_test.cpp
    screenshots/gallery_test.cpp
    screenshots/screenshot_test.cpp
    support/main.cpp
    support/rig.cpp
    viewer/viewer_test.cpp)
add_dependencies(texelink-tests texelink)
add_test(NAME texelink-tests COMMAND texelink-tests)
target_include_directories(texelink-tests PRIVATE . ${PROJECT_SOURCE_DIR}/engine/src)
target_include_directories(texelink-tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(texelink-tests PRIVATE texelink_program doctest::doctest hwy::hwy CUDA::cudart_static)
# The work is in the libraries, so the tests are built for a quick build.
target_compile_options(texelink-tests PRIVATE -O0)
set_source_files_properties(numeric/narrow_test.cpp PROPERTIES COMPILE_OPTIONS -O2)

# The README's code, as it stands there.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md)
file(READ ${PROJECT_SOURCE_DIR}/README.md readme)
set(examples ${CMAKE_CURRENT_BINARY_DIR}/texelink-tests.embedded)
string(REGEX MATCH "```cpp\n([^`]*)```" found "${readme}")
file(CONFIGURE OUTPUT ${examples}/readme.inc CONTENT "@CMAKE_MATCH_1@" @ONLY)
string(REGEX MATCH "```cuda\n([^`]*)```" found "${readme}")
file(CONFIGURE OUTPUT ${examples}/tonemap.cu CONTENT "@CMAKE_MATCH_1@" @ONLY)

texelink_add_kernels(texelink-tests
    kernels/builtins.cu kernels/images.cu kernels/programs.cu kernels/rotate.cu ${examples}/tonemap.cu)
texelink_add_kernels(texelink-tests kernels/narrow.cu ARCHITECTURES 89 100a)
foreach(shape 1 2 4)
    texelink_add_shaders(texelink-tests kernels/narrow_filter.comp DEFINE SHAPE=${shape} SUFFIX ${shape})
endforeach()
texelink_add_shaders(texelink-tests kernels/narrow_decode.comp kernels/paint.frag kernels/placed.vert)
foreach(shape RANGE 6)
    texelink_add_shaders(texelink-tests kernels/look_up.comp DEFINE SHAPE=${shape} SUFFIX ${shape})
endforeach()

add_custom_command(
    OUTPUT chevrons.o
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -ccbin ${CMAKE_CXX_COMPILER} -arch=compute_75 -I${PROJECT_SOURCE_DIR}/cuda
            -Xcompiler -fPIC -MD -MF chevrons.d -c ${CMAKE_CURRENT_SOURCE_DIR}/kernels/chevrons.cu -o chevrons.o
    DEPENDS kernels/chevrons.cu
    DEPFILE chevrons.d
    VERBATIM)
target_sources(texelink-tests PRIVATE chevrons.o)

get_property(ptx_files GLOBAL PROPERTY TEXELINK_PTX_FILES)
string(REPLACE "${PROJECT_BINARY_DIR}/" "" ptx_files "${ptx_files}")
list(JOIN ptx_files "|" ptx_files)
set_source_files_properties(driver/contract_test.cpp PROPERTIES COMPILE_DEFINITIONS
    "TEXELINK_PTX_FILES=\"${ptx_files}\";TEXELINK_CUDA_STUB=\"${CUDA_cuda_driver_LIBRARY}\"")

file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/share/texelink/tests SYMBOLIC)
