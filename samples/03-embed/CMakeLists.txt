# A project of its own. Configure it with -DCMAKE_PREFIX_PATH=<an installation>, or with -DTEXELINK_GIT_URL=<a clone>.

cmake_minimum_required(VERSION 3.25)
project(embed LANGUAGES CXX)

set(TEXELINK_GIT_URL "" CACHE STRING "Fetch texelink from here, in place of finding an installation")
set(TEXELINK_GIT_TAG main CACHE STRING "The branch, tag or commit to fetch")
if(TEXELINK_GIT_URL)
    include(FetchContent)
    FetchContent_Declare(texelink GIT_REPOSITORY ${TEXELINK_GIT_URL} GIT_TAG ${TEXELINK_GIT_TAG})
    FetchContent_MakeAvailable(texelink)
elseif(NOT TARGET texelink::core)
    find_package(texelink REQUIRED COMPONENTS core)
endif()
find_package(Vulkan REQUIRED)
find_path(VMA_FOLDER vk_mem_alloc.h PATH_SUFFIXES vma REQUIRED)

add_library(embed_engine STATIC check.cpp engine.cpp frame.cpp vma.cpp)
target_link_libraries(embed_engine PUBLIC texelink::core)
texelink_add_kernels(embed_engine effects.cu)

target_include_directories(embed_engine SYSTEM PRIVATE ${VMA_FOLDER})
target_compile_definitions(embed_engine PRIVATE VMA_STATIC_VULKAN_FUNCTIONS=0)
set_source_files_properties(vma.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(embed main.cpp)
target_link_libraries(embed PRIVATE embed_engine Vulkan::Vulkan)
