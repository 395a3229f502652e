// The surface at which each pixel's path starts. `hdr` gets its own light, and what is unlit a roughness of -1.

fn fragment(in: Fragment, shaded: Surface) -> Targets {
    var targets: Targets;
    targets.path_colors = vec4f(shaded.base_color.rgb, saturate(shaded.metallic));
#if look.unlit
    targets.hdr = vec4f(shaded.base_color.rgb + shaded.emissive, 1.0);
    targets.path_roughness = vec4f(-1.0);
#else
    targets.hdr = vec4f(shaded.emissive, 1.0);
    targets.path_roughness = vec4f(saturate(shaded.roughness));
#endif
    return targets;
}
