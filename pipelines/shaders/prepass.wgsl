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
    let now = uv_of_clip(frame_constants.steady_view_projection * vec4f(in.position, 1.0));
    let before = uv_of_clip(frame_constants.previous_view_projection * vec4f(in.previous_position, 1.0));
    targets.motion = vec4f(now - before, 0.0, 0.0);
#endif
    targets.entity_id = vec4u(in.entity);
    return targets;
}
