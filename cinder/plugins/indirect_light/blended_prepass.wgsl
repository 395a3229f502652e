// As the prepass, for the nearest blended surface that light falls on.

#include "cinder:finish.wgsl"

const FAINTEST = 0.02;

fn fragment(in: Fragment, shaded: Surface) -> Targets {
    let finish = finish_of(shaded);
    let metres = distance_of_point(in.position);
    let behind = textureLoad(depth, vec2i(in.pixel), 0);
    let is_hidden = behind > 0.0 && metres > distance_of_depth(behind) + pixel_width(metres);
    if is_hidden || finish.a == UNLIT_FINISH || shaded.base_color.a < FAINTEST {
        discard;
    }
    var targets: Targets;
    targets.blended_normals = finish;
    targets.blended_motion = vec4f(motion_between(in.position, in.previous_position), 0.0, 0.0);
    return targets;
}
