// Adds the nearest glass to the outputs that describe surfaces.

#include "glass_faces.wgsl"

fn fragment(in: Fragment, shaded: Surface) -> Targets {
    if !is_nearest_glass(in.pixel, in.position, in.entity) {
        discard;
    }
    var targets: Targets;
    targets.linear_depth = vec4f(distance_of_point(in.position));
    targets.normals = vec4f(shaded.normal, 0.0);
    targets.entity_id = vec4u(in.entity);
    return targets;
}
