// Lays the layers of a batch of cameras out in rows, and gives colours to the outputs that are numbers.

#include "gallery/kit.cuh"

using namespace texelink;
using namespace texelink::gallery;

enum Show : unsigned char { show_color, show_depth, show_normal, show_ids, show_motion, show_all };

__global__ void sheet(Texture2DArray<> color, Texture2DArray<> depth, Texture2DArray<> normal,
                      Texture2DArray<unsigned> ids, Texture2DArray<> motion, Picture picture, int across, int show) {
    int2 at;
    float2 uv;
    if (!thread_of(picture, at, uv)) return;
    const float2 place = static_cast<float>(across) * uv;
    const int2 cell{static_cast<int>(place.x), static_cast<int>(place.y)};
    const float2 within{place.x - floorf(place.x), place.y - floorf(place.y)};
    const int camera = cell.y * across + cell.x;

    // With all of them, the last four columns have the four other outputs.
    if (show == show_all) show = max(cell.x + 5 - across, 0);
    float3 shown = rgb(color.sample(within, camera));
    const unsigned id = ids.sample(within, camera).x;
    if (show == show_depth) shown = heat(1.25F - 0.8F * depth.sample(within, camera).x);
    if (show == show_ids) shown = hue(0.381966F * static_cast<float>(id));
    if (show == show_normal) {
        const float3 facing = mix(rgb(normal.sample(within, camera)), grey(1), 0.5F);
        shown = facing * facing;
    }
    if (show == show_motion) {
        const float4 moved = motion.sample(within, camera);
        const float speed = 400 * hypotf(moved.x, moved.y) / static_cast<float>(motion.height());
        shown = mix(grey(0.7F), hue(atan2f(moved.y, moved.x) / 6.2831853F), __saturatef(speed));
    }
    picture.store(opaque(show != show_color && id == 0 ? grey(0.012F) : shown), at.x, at.y);
}
