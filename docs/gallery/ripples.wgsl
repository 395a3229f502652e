fn displace(v: Vertex) -> Vertex {
    var moved = v;
    moved.position += v.normal * material.depth * cos(v.uv.y * 31.4);
    return moved;
}

fn surface(in: Fragment, standard: Surface) -> Surface {
    var result = standard;
    result.base_color = mix(standard.base_color, material.stripe, smoothstep(-0.1, 0.1, cos(in.uv.y * 31.4)));
    return result;
}
