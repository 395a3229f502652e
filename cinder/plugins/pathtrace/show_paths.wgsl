// The mean of the paths so far is kept in 32 bits, and shown in `hdr`.

fn fragment(uv: vec2f) -> vec4f {
    return textureLoad(path_mean, vec2i(uv * output.size), 0);
}
