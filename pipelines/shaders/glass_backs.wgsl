// Where the line of sight leaves the nearest glass, if that is a solid.

#include "glass_faces.wgsl"

fn fragment(in: Fragment, shaded: Surface) -> vec4f {
#if look.volume
    if front_at(in.pixel).owner == owner_of(in.entity) && is_behind_glass(in.pixel, in.position) {
        return texel_of_face(in.position, -shaded.normal, in.entity);
    }
#endif
    discard;
}
