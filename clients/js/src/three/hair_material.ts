// Hair's shaders. The vertex shader does what growHair and hairRibbons do, from a texture of guides,
// and the rest is laid into three.js's own, so that it has the scene's lights, shadows and fog.
import { MeshDepthMaterial, MeshLambertMaterial, DoubleSide } from "three";
import type { ColorRepresentation, IUniform, Material } from "three";

export const TEXTURE_WIDTH = 2048;
/** Strands in an instance. One to each would be far too many for some drivers. */
export const BATCH = 256;

const VERTEX_HEAD = /* glsl */ `
uniform highp sampler2D hairGuides, hairFollowers;
uniform int hairPoints, hairStrands;
uniform float hairWidth, hairTaper, hairMinWidth;
uniform vec3 hairCentre;
varying vec3 vStrand;
varying vec3 vLook;       // along, the strand's random number, and its lock's

ivec2 texelOf(int index) {
  return ivec2(index & ${TEXTURE_WIDTH - 1}, index >> ${Math.log2(TEXTURE_WIDTH)});
}

vec4 guidePoint(int index) {
  return texelFetch(hairGuides, texelOf(index), 0);
}

void addSpline(float guide, float along, float weight, inout vec3 point, inout vec3 tangent) {
  int first = int(guide) * hairPoints, last = int(guidePoint(first).w) - 1;
  int span = min(int(along * float(last)), last - 1);
  float t = along * float(last) - float(span);
  vec3 b = guidePoint(first + span).xyz, c = guidePoint(first + span + 1).xyz, chord = c - b;
  vec3 leaving = span > 0 ? 0.5 * (c - guidePoint(first + span - 1).xyz) : chord;
  vec3 arriving = span + 1 < last ? 0.5 * (guidePoint(first + span + 2).xyz - b) : chord;
  vec3 cubic = leaving + arriving - 2.0 * chord;
  point += weight * (b + t * (leaving + t * (chord - leaving - cubic + t * cubic)));
  // Smoother than the spline's own, which would show the rounding of the points as glitter.
  tangent += weight * float(last) * mix(leaving, arriving, t);
}

vec3 unitOr(vec3 v, vec3 otherwise) {
  return dot(v, v) > 1e-14 ? normalize(v) : otherwise;
}

// The attribute "position" is how far along the vertex is, its edge, and its strand in the batch.
void growRibbon(out vec3 point, out vec3 outward) {
  int strand = min(gl_InstanceID * ${BATCH} + int(position.z), hairStrands - 1);
  vec4 sources = texelFetch(hairFollowers, texelOf(3 * strand), 0);
  vec4 mixture = texelFetch(hairFollowers, texelOf(3 * strand + 1), 0);
  vec3 tangent = vec3(0.0);
  point = texelFetch(hairFollowers, texelOf(3 * strand + 2), 0).xyz;
  addSpline(sources.x, position.x * sources.w, mixture.x, point, tangent);
  addSpline(sources.y, position.x * sources.w, mixture.y, point, tangent);
  addSpline(sources.z, position.x * sources.w, mixture.z, point, tangent);
  tangent = unitOr(tangent, vec3(0.0, 1.0, 0.0));
  outward = unitOr(point - hairCentre, tangent);
  outward = unitOr(outward - 0.7 * dot(outward, tangent) * tangent, outward);

  vec3 seen = (modelViewMatrix * vec4(point, 1.0)).xyz;
  bool isFlat = projectionMatrix[2][3] == 0.0;
  vec3 toEye = normalize((isFlat ? vec3(0.0, 0.0, 1.0) : -seen) * mat3(modelViewMatrix));
  vec3 side = unitOr(cross(tangent, toEye), normalize(vec3(1.0, 0.0, 0.0) * mat3(modelViewMatrix)));
  // Much thinner than a pixel, it would break into dots.
  float screen = 2.0 * (isFlat ? 1.0 : -seen.z) / projectionMatrix[1][1] / length(modelViewMatrix[0].xyz);
  float width = max(hairWidth, hairMinWidth * screen) * (1.0 - hairTaper * position.x * position.x);
  point += 0.5 * width * position.y * side;
  vStrand = mat3(modelViewMatrix) * tangent;
  vLook = vec3(position.x, mixture.w, fract(sources.x * 0.618034));
}
`;

// A fibre's light: diffuse, wrapped around the volume of the hair, and two highlights along it. The
// first is mostly the light's colour, off the surface; the second has been through the fibre.
const LIGHTING = /* glsl */ `
varying vec3 vViewPosition;
varying vec3 vStrand;
varying vec3 vLook;

struct LambertMaterial { vec3 diffuseColor; float specularStrength; };

float highlight(vec3 halfway, vec3 outward, float tilt, float sharpness) {
  float along = dot(normalize(normalize(vStrand) + tilt * outward), halfway);
  return pow(max(1.0 - along * along, 0.0), sharpness);
}

void lightHair(const in IncidentLight light, const in vec3 point, const in vec3 outward,
               const in vec3 toEye, const in vec3 coat, const in LambertMaterial material,
               inout ReflectedLight reflected) {
  float slant = dot(normalize(vStrand), light.direction);
  float facing = smoothstep(-0.35, 0.75, dot(outward, light.direction));
  vec3 lit = light.color * facing * RECIPROCAL_PI, halfway = normalize(light.direction + toEye);
  reflected.directDiffuse += lit * material.diffuseColor * mix(0.85, 0.35, slant * slant);
  float tilt = 0.16 * (vLook.y - 0.5) + 0.1 * (vLook.z - 0.5), bare = smoothstep(0.0, 0.12, vLook.x);
  vec3 shine = (0.13 + 0.5 * material.diffuseColor) * highlight(halfway, outward, tilt - 0.08, 110.0) +
               0.9 * material.diffuseColor * highlight(halfway, outward, tilt + 0.16, 22.0);
  reflected.directDiffuse += lit * shine * bare * (0.35 + vLook.y);
}

void fillHair(const in vec3 irradiance, const in vec3 point, const in vec3 outward,
              const in vec3 toEye, const in vec3 coat, const in LambertMaterial material,
              inout ReflectedLight reflected) {
  float buried = mix(0.55, 1.0, smoothstep(0.0, 0.5, vLook.x));
  reflected.indirectDiffuse += irradiance * buried * RECIPROCAL_PI * material.diffuseColor;
}

#define RE_Direct lightHair
#define RE_IndirectDiffuse fillHair
`;

const TINT = /* glsl */ `
diffuseColor.rgb *= (0.45 + 0.55 * vLook.y + 0.6 * vLook.z) * (0.85 + 0.3 * vLook.x);
`;

type Uniforms = Record<string, IUniform>;

function growing<Kind extends Material>(material: Kind, uniforms: Uniforms): Kind {
  material.side = DoubleSide;
  material.onBeforeCompile = (shader) => {
    Object.assign(shader.uniforms, uniforms);
    shader.vertexShader = shader.vertexShader
      .replace(
        "void main() {",
        `${VERTEX_HEAD} void main() { vec3 point, outward; growRibbon(point, outward);`,
      )
      .replace("#include <beginnormal_vertex>", "vec3 objectNormal = outward;")
      .replace("#include <begin_vertex>", "vec3 transformed = point;");
    shader.fragmentShader = shader.fragmentShader
      .replace("#include <lights_lambert_pars_fragment>", LIGHTING)
      .replace("#include <color_fragment>", TINT)
      .replace("#include <normal_fragment_maps>", "normal = normalize(vNormal);");
  };
  return material;
}

export function hairMaterial(color: ColorRepresentation, uniforms: Uniforms): MeshLambertMaterial {
  return growing(new MeshLambertMaterial({ color }), uniforms);
}

/** For shadows, where the ribbons face the light, and are fewer and wider. */
export function hairDepthMaterial(uniforms: Uniforms): MeshDepthMaterial {
  const hairWidth = { value: 3 * Number(uniforms.hairWidth.value) };
  const wider = { ...uniforms, hairWidth, hairMinWidth: { value: 1 / 2048 } };
  return growing(new MeshDepthMaterial(), wider);
}
