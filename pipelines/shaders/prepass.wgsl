// Everything about a pixel but its colour. Only the outputs that something reads are worked out.

#include "finish.wgsl"

fn fragment(in: Fragment, shaded: Surface) -> Targets {
    var targets: Targets;
    targets.linear_depth = vec4f(distance_of_point(in.position));
    targets.normals = vec4f(shaded.normal, 0.0);
#if FINISH
    targets.normals = finish_of(shaded);
#endif
#if wanted.motion
    targets.motion = vec4f(motion_between(in.position, in.previous_position), 0.0, 0.0);
#endif
    targets.entity_id = vec4u(in.entity);
    return targets;
}
