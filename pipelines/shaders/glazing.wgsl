// The part that glass plays in a lighting pass. The nearest glass shows what `refract` has found behind it. Any other
// is blended over the picture, and bends nothing.

#library
#include "glass_faces.wgsl"
#include "reflector.wgsl"

const LEAST_COVER = 0.02;

// The nearest glass has a pass of its own. All that is behind it is drawn before that, and the rest after.
fn is_for_this_pass(in: Fragment) -> bool {
#if has.through_glass
    return is_nearest_glass(in.pixel, in.position, in.entity);
#elif has.glass_front and look.glass and wanted.behind_glass
    return !is_nearest_glass(in.pixel, in.position, in.entity);
#elif has.glass_front and look.glass
    return false;
#elif has.glass_front and wanted.behind_glass
    return is_behind_glass(in.pixel, in.position) || front_at(in.pixel).owner == 0.0;
#elif has.glass_front
    return !is_behind_glass(in.pixel, in.position);
#else
    return true;
#endif
}

#if look.transmission
// `own` is the light of its surface and `haze` that of the fog before it, which what is behind has already.
fn glazed(in: Fragment, shaded: Surface, own: vec3f, haze: vec3f) -> vec4f {
    var passing = transmitted(reflector_of(shaded, towards_camera(in.position)));
#if has.through_glass
    let behind = textureLoad(through_glass, vec2i(in.pixel), 0);
    let cover = max(1.0 - (1.0 - behind.a) * luminance(passing), LEAST_COVER);
    let color = (own + passing * (behind.rgb - haze)) / cover;
#else
#if look.volume
    passing *= exp(-absorption_of(shaded.attenuation_color, shaded.attenuation_distance) * shaded.thickness * in.scale);
#endif
#if BEHIND_GLASS
    // Blending lets the same share of each colour through. The rest is taken from the opaque picture.
    let even = min(min(passing.r, passing.g), min(passing.b, 1.0 - LEAST_COVER));
    let rest = (passing - even) * opaque_color(in.pixel);
#else
    let even = min(luminance(passing), 1.0 - LEAST_COVER);
    let rest = vec3f(0.0);
#endif
    let cover = 1.0 - even;
    let color = (own + rest - passing * haze) / cover;
#endif
    let alpha = saturate(shaded.base_color.a);
#if has.behind_glass and look.blended
    let straight = textureLoad(behind_glass, vec2i(in.pixel), 0);
    let covered = max(mix(straight.a, cover, alpha), 1e-4);
    return vec4f(mix(straight.rgb, color * cover, alpha) / covered, covered);
#else
    return vec4f(color, cover * alpha);
#endif
}
#endif
