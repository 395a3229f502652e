// What every geometry pass shares: placing vertices (morphs, skin, transform, hooks) and reading the material.

#library
#include "common.wgsl"
#include "surface.wgsl"
#include "surface_optics.wgsl"

// In world space. A material's `displace` and a pass's `vertex` take one and return it.
struct Vertex {
    position: vec3f,
    normal: vec3f,
    tangent: vec4f,
    local_position: vec3f,
    uv: vec2f,
    uv1: vec2f,
    color: vec4f,
    time: f32,
    origin: vec3f,  // of the entity
    axes: mat3x3f,  // the entity's, with its scale
#if mesh.copied
    index: u32,
#endif
#if look.formed
    notes: mat3x4f,
#endif
#if look.instance
    instance: InstanceFields,
#endif
}

// `color` is the base colour times the vertex colour. `normal` faces the side that is seen.
struct Fragment {
    pixel: vec2f,
    position: vec3f,
    previous_position: vec3f,
    normal: vec3f,
    tangent: vec4f,
    uv: vec2f,
    uv1: vec2f,
    color: vec4f,
    emissive: vec3f,
    metallic: f32,
    roughness: f32,
    entity: u32,
    lod: u32,
    front: bool,
#if look.volume
    scale: f32,  // of the entity, along the normal
#endif
#if mesh.copied
    index: u32,
#endif
#if look.formed
    notes: mat3x4f,
#endif
#if look.instance
    instance: InstanceFields,
#endif
}

// Only what the pass and the material use is fetched and handed on, since each member costs every triangle time.
struct MeshVertex {
    @builtin(vertex_index) index: u32,
#if mesh.copied
    @builtin(instance_index) copy: u32,
#endif
    @location(0) entry: u32,  // the instance, with its level of detail in the top two bits
    @location(1) position: vec3f,
#if mesh.normals
    @location(2) normal: vec3f,
#endif
#if mesh.uvs
    @location(3) uvs: vec4f,
#endif
#if mesh.tangents
    @location(4) tangent: vec4f,
#endif
#if mesh.colored
    @location(5) color: vec4f,
#endif
#if mesh.skinned
    @location(6) joints: vec4f,
    @location(7) weights: vec4f,
#endif
}

struct Varyings {
    @builtin(position) @invariant clip: vec4f,
#if mesh.shaded
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) color: vec4f,
    @location(3) @interpolate(flat) emissive_metallic: vec4f,
#if look.volume
    @location(4) @interpolate(flat) entity_lod_roughness: vec4u,  // and the scale
#else
    @location(4) @interpolate(flat) entity_lod_roughness: vec3u,
#endif
#if mesh.uvs
    @location(5) uvs: vec4f,
#endif
#if mesh.tangents
    @location(6) tangent: vec4f,
#endif
#if mesh.moving
    @location(7) previous_position: vec3f,
#endif
#if mesh.copied
    @location(8) @interpolate(flat) copy: u32,
#elif look.formed
    @location(8) @interpolate(flat) notes_0: vec4f,
    @location(9) @interpolate(flat) notes_1: vec4f,
    @location(10) @interpolate(flat) notes_2: vec4f,
#endif
#if look.instance_0
    @location(11) @interpolate(flat) fields_0: vec4f,
#endif
#if look.instance_1
    @location(12) @interpolate(flat) fields_1: vec4f,
#endif
#if look.instance_2
    @location(13) @interpolate(flat) fields_2: vec4f,
#endif
#if look.instance_3
    @location(14) @interpolate(flat) fields_3: vec4f,
#endif
#endif
}

const TURNED_OVER = 4u;  // beside the level of detail: the triangle is the back of a face
const WIREFRAME_LIFT = 0.008;  // the share of its distance by which an edge is drawn nearer than its faces

// A mat3x4f holds the three rows of an affine matrix, so `vec4f(point, 1.0) * matrix` transforms a point.
fn transform_of(entity: u32, earlier: bool) -> mat3x4f {
    if earlier {
        return previous_transforms[entity];
    }
    return transforms[entity];
}

fn placement(mesh: MeshVertex, instance: Instance, earlier: bool) -> mat3x4f {
#if mesh.skinned
    var blended = mat3x4f();
    for (var influence = 0; influence < 4; influence++) {
        let joint = joints[u32(deformations[instance.deformation + FIRST_JOINT] + mesh.joints[influence])];
        let bind = mat4x4f(joint.inverse_bind[0], joint.inverse_bind[1], joint.inverse_bind[2], vec4f(0.0, 0.0, 0.0, 1.0));
        blended += bind * transform_of(joint.entity, earlier) * mesh.weights[influence];
    }
    return blended;
#else
    return transform_of(instance.entity, earlier);
#endif
}

#if mesh.morphed
// `morph_targets` says where each vertex's moves start. A move is its target, a position, and six half floats.
fn morphed(rest: MeshVertex, instance: Instance, earlier: bool) -> MeshVertex {
    var mesh = rest;
    var weights = instance.deformation + WEIGHTS;
    let targets = u32(deformations[instance.deformation + WEIGHT_COUNT]) / 2u;
    if earlier && u32(deformations[weights + 2u * targets]) == frame.index % WEIGHT_FRAMES {
        weights += targets;
    }
    let own_index = rest.index - u32(deformations[instance.deformation + FIRST_VERTEX]);
    for (var at = morph_targets[own_index]; at < morph_targets[own_index + 1u]; at += 7u) {
        let weight = deformations[weights + morph_targets[at]];
        if weight != 0.0 {
            let offset = vec3u(morph_targets[at + 1u], morph_targets[at + 2u], morph_targets[at + 3u]);
            let middle = unpack2x16float(morph_targets[at + 5u]);
            mesh.position += bitcast<vec3f>(offset) * weight;
#if mesh.normals
            mesh.normal += vec3f(unpack2x16float(morph_targets[at + 4u]), middle.x) * weight;
#endif
#if mesh.tangents
            mesh.tangent += vec4f(middle.y, unpack2x16float(morph_targets[at + 6u]), 0.0) * weight;
#endif
        }
    }
    return mesh;
}
#endif

// Where a form's numbers start in `deformations`. A material's fields follow them.
fn form_start(instance: Instance) -> u32 {
    return instance.deformation + WEIGHTS + u32(deformations[instance.deformation + WEIGHT_COUNT]);
}

#if look.instance
fn fields_of(instance: Instance) -> mat4x4f {
    return cinder_load_fields(form_start(instance) + u32(deformations[instance.deformation + FORM_COUNT]));
}
#endif

fn placed(mesh: MeshVertex, instance: Instance, earlier: bool) -> Vertex {
    let rows = placement(mesh, instance, earlier);
    // The cofactors are the inverse transpose times the determinant, whose sign is all that must be undone.
    let cofactors = mat3x3f(cross(rows[1].xyz, rows[2].xyz), cross(rows[2].xyz, rows[0].xyz), cross(rows[0].xyz, rows[1].xyz));
    let handedness = select(1.0, -1.0, dot(rows[0].xyz, cofactors[0]) < 0.0);
    var result: Vertex;
    result.position = vec4f(mesh.position, 1.0) * rows;
    result.local_position = mesh.position;
    result.origin = vec3f(rows[0].w, rows[1].w, rows[2].w);
    result.axes = transpose(mat3x3f(rows[0].xyz, rows[1].xyz, rows[2].xyz));
#if mesh.normals
    result.normal = safe_normalize(mesh.normal * cofactors) * handedness;
#endif
#if mesh.tangents
    result.tangent = vec4f(safe_normalize(vec4f(mesh.tangent.xyz, 0.0) * rows), select(1.0, -1.0, mesh.tangent.w < 0.0) * handedness);
#endif
#if mesh.uvs
    result.uv = mesh.uvs.xy;
    result.uv1 = mesh.uvs.zw;
#endif
    result.color = instance.base_color;
    result.time = frame_constants.time - select(0.0, frame_constants.dt, earlier);
#if mesh.colored
    result.color *= mesh.color;
#endif
#if mesh.copied
    result.index = mesh.copy;
#endif
#if look.instance
    result.instance = cinder_fields(fields_of(instance));
#endif
#if look.formed
    result = cinder_shape(result, form_start(instance));
#endif
#if look.displace
    result = cinder_displace(result);
#endif
#if mesh.adjusted
    result = vertex(result);
#endif
    return result;
}

@vertex
fn cinder_vertex(rest: MeshVertex) -> Varyings {
    let instance = instances[rest.entry & 0x3fffffffu];
#if mesh.morphed
    let mesh = morphed(rest, instance, false);
#else
    let mesh = rest;
#endif
    let now = placed(mesh, instance, false);
    var varyings: Varyings;
    varyings.clip = output.view_projection * vec4f(now.position, 1.0);
#if mesh.steady
    varyings.clip -= vec4f(frame_constants.jitter * vec2f(2.0, -2.0) * varyings.clip.w, 0.0, 0.0);  // its edges are smooth as they are
#endif
#if mesh.wireframe
    varyings.clip.z *= 1.0 + select(WIREFRAME_LIFT, WIREFRAME_LIFT / 100.0, frame_constants.orthographic != 0u);
#endif
#if mesh.shaded
    varyings.position = now.position;
    varyings.normal = now.normal;
    varyings.color = now.color;
    varyings.emissive_metallic = vec4f(instance.emissive, instance.metallic);
    let packed = vec3u(instance.entity, rest.entry >> 30u, bitcast<u32>(instance.roughness));
#if look.volume
    varyings.entity_lod_roughness = vec4u(packed, bitcast<u32>(length(now.normal * now.axes)));
#else
    varyings.entity_lod_roughness = packed;
#endif
#if mesh.turned_over
    varyings.entity_lod_roughness.y |= select(0u, TURNED_OVER, abs(rest.tangent.w) > 1.5);
#endif
#if mesh.uvs
    varyings.uvs = vec4f(now.uv, now.uv1);
#endif
#if mesh.tangents
    varyings.tangent = now.tangent;
#endif
#if mesh.moving and mesh.morphed
    let was_there = instance.born != frame.index;
    varyings.previous_position = placed(morphed(rest, instance, was_there), instance, was_there).position;
#elif mesh.moving
    varyings.previous_position = placed(mesh, instance, instance.born != frame.index).position;
#endif
#if mesh.copied
    varyings.copy = now.index;
#elif look.formed
    varyings.notes_0 = now.notes[0];
    varyings.notes_1 = now.notes[1];
    varyings.notes_2 = now.notes[2];
#endif
#if look.instance
    let fields = fields_of(instance);
#endif
#if look.instance_0
    varyings.fields_0 = fields[0];
#endif
#if look.instance_1
    varyings.fields_1 = fields[1];
#endif
#if look.instance_2
    varyings.fields_2 = fields[2];
#endif
#if look.instance_3
    varyings.fields_3 = fields[3];
#endif
#endif
    return varyings;
}

#if mesh.shaded
fn fragment_of(varyings: Varyings, faces_the_eye: bool) -> Fragment {
#if mesh.turned_over
    let front = varyings.entity_lod_roughness.y < TURNED_OVER;
#else
    let front = faces_the_eye;
#endif
    var in: Fragment;
    in.pixel = varyings.clip.xy;
    in.position = varyings.position;
    in.normal = safe_normalize(varyings.normal) * select(-1.0, 1.0, front);
    in.color = varyings.color;
    in.emissive = varyings.emissive_metallic.rgb;
    in.metallic = varyings.emissive_metallic.a;
    in.entity = varyings.entity_lod_roughness.x;
    in.lod = varyings.entity_lod_roughness.y % TURNED_OVER;
    in.roughness = bitcast<f32>(varyings.entity_lod_roughness.z);
    in.front = front;
#if look.volume
    in.scale = bitcast<f32>(varyings.entity_lod_roughness.w);
#endif
#if mesh.uvs
    in.uv = varyings.uvs.xy;
    in.uv1 = varyings.uvs.zw;
#endif
#if mesh.tangents
    in.tangent = varyings.tangent;
#endif
#if mesh.moving
    in.previous_position = varyings.previous_position;
#endif
#if mesh.copied
    in.index = varyings.copy;
#elif look.formed
    in.notes = mat3x4f(varyings.notes_0, varyings.notes_1, varyings.notes_2);
#endif
#if look.instance
    var fields = mat4x4f();
#if look.instance_0
    fields[0] = varyings.fields_0;
#endif
#if look.instance_1
    fields[1] = varyings.fields_1;
#endif
#if look.instance_2
    fields[2] = varyings.fields_2;
#endif
#if look.instance_3
    fields[3] = varyings.fields_3;
#endif
    in.instance = cinder_fields(fields);
#endif
    return in;
}
#endif

// `slot` counts glTF's textures: base colour, metallic and roughness, normal, occlusion, emissive, and then the extensions'.
fn texture_uv(in: Fragment, slot: i32) -> vec2f {
    let first = standard_material.uv_rows[2 * slot];
    let second = standard_material.uv_rows[2 * slot + 1];
    let uv = vec3f(select(in.uv, in.uv1, first.w > 0.5), 1.0);
    return vec2f(dot(first.xyz, uv), dot(second.xyz, uv));
}

// From tangent space to the world. On a back face the whole frame is turned over, as glTF asks.
fn mapped_normal(in: Fragment, local: vec3f) -> vec3f {
    let side = select(-1.0, 1.0, in.front);
    let tangent = safe_normalize(in.tangent.xyz - in.normal * dot(in.normal, in.tangent.xyz));
    let bitangent = cross(in.normal, tangent) * select(1.0, -1.0, in.tangent.w < 0.0);
    return safe_normalize(tangent * side * local.x + bitangent * local.y + in.normal * local.z);
}

fn normal_of_texel(in: Fragment, texel: vec4f, scale: f32) -> vec3f {
    var local = texel.xyz * 2.0 - 1.0;
    if local.z == -1.0 {  // a texture of two channels leaves z to be worked out
        local.z = sqrt(max(1.0 - dot(local.xy, local.xy), 0.0));
    }
    return mapped_normal(in, vec3f(local.xy * scale, local.z));
}

fn surface_of(in: Fragment) -> Surface {
    var result: Surface;
    result.base_color = in.color;
    result.normal = in.normal;
    result.emissive = in.emissive;
    result.metallic = in.metallic;
    result.roughness = in.roughness;
    result.occlusion = 1.0;
#if look.base_color_texture
    result.base_color *= cinder_base_color_texel(in);
#endif
#if look.metallic_roughness_texture
    let finish = cinder_metallic_roughness_texel(in);
    result.roughness *= finish.g;
    result.metallic *= finish.b;
#endif
#if look.normal_texture
    result.normal = normal_of_texel(in, cinder_normal_texel(in), standard_material.normal_scale);
#endif
#if look.occlusion_texture
    result.occlusion = mix(1.0, cinder_occlusion_texel(in).r, standard_material.occlusion_strength);
#endif
#if look.emissive_texture
    result.emissive *= cinder_emissive_texel(in).rgb;
#endif
    result = with_optics(in, result);
#if look.formed
    result = cinder_paint(in, result);
#endif
#if look.surface
    result = cinder_surface(in, result);
#endif
#if has.surface_paint
    let projected = textureLoad(surface_paint, vec2i(in.pixel), 0);
    result.base_color = vec4f(result.base_color.rgb * (1.0 - projected.a) + projected.rgb, result.base_color.a);
    result.metallic *= 1.0 - projected.a;
#endif
#if look.masked
    // Interpolation can take a little from an alpha that equals the cutoff, which must pass.
    if result.base_color.a < standard_material.alpha_cutoff * 0.99999 {
        discard;
    }
#endif
#if look.fades_mask
    result.base_color.a = select(in.color.a, 0.0, result.base_color.a < standard_material.alpha_cutoff * in.color.a * 0.99999);
#elif look.fades_opaque
    result.base_color.a = in.color.a;
#elif not look.blended
    result.base_color.a = 1.0;
#endif
    return result;
}

#if look.formed
// The entity's axes or, for a billboard, the camera's at the entity's scale. An upright one keeps the entity's Y.
fn form_axes(v: Vertex, is_billboard: bool, is_upright: bool) -> mat3x3f {
    if !is_billboard {
        return v.axes;
    }
    var right = frame_constants.inverse_view[0].xyz;
    var up = frame_constants.inverse_view[1].xyz;
    if is_upright {
        up = safe_normalize(v.axes[1]);
        right = safe_normalize(right - up * dot(right, up));
    }
    let side = select(1.0, -1.0, determinant(v.axes) < 0.0);
    return mat3x3f(right * length(v.axes[0]) * side, up * length(v.axes[1]), cross(right, up));
}

// The vertex at a point of the plane that the first two axes span.
fn form_on_plane(v: Vertex, axes: mat3x3f, point: vec2f) -> Vertex {
    var moved = v;
    moved.local_position = vec3f(point, 0.0);
    moved.position = v.origin + axes * moved.local_position;
    moved.normal = safe_normalize(cross(axes[0], axes[1])) * select(1.0, -1.0, determinant(v.axes) < 0.0);
    moved.tangent = vec4f(safe_normalize(axes[0]), 1.0);
    return moved;
}
#endif
