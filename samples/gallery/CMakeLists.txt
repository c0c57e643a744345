add_tool(gallery gallery.cpp layout.cpp narrow-formats/figures.cpp tea_table.cpp yard/yard.cpp)
target_include_directories(texelink_gallery PUBLIC ..)
target_link_libraries(texelink_gallery PUBLIC texelink_stage)
foreach(sample address-modes cameras cube-probes gather layers lod motion narrow-formats scene surface-bounds volume)
    target_sources(texelink_gallery PRIVATE ${sample}/${sample}.cpp)
    texelink_add_kernels(texelink_gallery ${sample}/${sample}.cu)
endforeach()
texelink_add_shaders(texelink_gallery
    address-modes/address-modes.frag
    cube-probes/cube-probes.frag
    yard/yard.frag
    yard/yard.vert
    yard/yard_sky.frag)
