// What the two shaders of a scene share. VARIANT is a sum of these.
#define DEPTH 1
#define IDS 2
#define TRIANGLES 4
#define CUT 8   // Leaves out what has too little alpha.
#define PEEL 16 // Leaves out what the layers before have, and what is hidden.
#define HAS(part) ((VARIANT & part) != 0)

// As in engine/src/scene/raster.cpp.
layout(push_constant) uniform Constants {
    vec3 u_row;
    float alpha;
    vec3 v_row;
    float cutoff;
    uint uv_set;
    uint cameras;
    uint hand;  // Draws the instances whose `mirrored` is this, or all of them if it is 2.
    uint layer;
};

#define SEEN Seen { float depth; flat uint id; flat uint instance; flat uint camera; }
