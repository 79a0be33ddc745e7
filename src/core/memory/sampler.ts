import { checkKeys, choice, flag, type Properties, properties } from "../../check.ts";
import { invalid } from "../../errors.ts";
import { type Address, CL, call, cl, create, propertyList } from "../../ffi/index.ts";
import type { Result } from "../../result.ts";
import { apiCall } from "../api-call.ts";
import { type Context, ContextState } from "../device/context.ts";
import { Handle, live, Resource, release } from "../object/handle.ts";
import { boolean, type Info, number, numbers, oneOf, readInfo } from "../object/info.ts";
import { releaseAfterWork, Unretained } from "../queue/deferred-release.ts";

/** How a kernel reads an image. */
export class Sampler extends Handle<"Sampler"> {}

const ADDRESSING = {
  none: CL.ADDRESS_NONE,
  clampToEdge: CL.ADDRESS_CLAMP_TO_EDGE,
  clamp: CL.ADDRESS_CLAMP,
  repeat: CL.ADDRESS_REPEAT,
  mirroredRepeat: CL.ADDRESS_MIRRORED_REPEAT,
} as const;

const FILTERS = { nearest: CL.FILTER_NEAREST, linear: CL.FILTER_LINEAR } as const;

/** Options of `createSampler`. */
export interface SamplerOptions {
  /** Coordinates run from 0 to 1, not in pixels. The repeating modes need this. */
  readonly normalized?: boolean;
  /** What lies past the edge. Default: `"clampToEdge"`. */
  readonly addressing?: keyof typeof ADDRESSING;
  /** Default: `"nearest"`. */
  readonly filter?: keyof typeof FILTERS;
  /** Extensions' sampler properties. They are unchecked. OpenCL 2.0. */
  readonly properties?: Properties;
}

const SAMPLER_INFO = {
  normalized: [CL.SAMPLER_NORMALIZED_COORDS, boolean],
  addressing: [CL.SAMPLER_ADDRESSING_MODE, oneOf(ADDRESSING)],
  filter: [CL.SAMPLER_FILTER_MODE, oneOf(FILTERS)],
  referenceCount: [CL.SAMPLER_REFERENCE_COUNT, number],
  properties: [CL.SAMPLER_PROPERTIES, numbers, 3],
} as const;

/** What `samplerInfo` gives. */
export interface SamplerInfo extends Info<typeof SAMPLER_INFO> {
  readonly context: Context;
}

export class SamplerState extends Resource {
  static readonly expected = "a Sampler from createSampler";
  readonly handle: Sampler = new Sampler("Sampler", this);
  readonly context: ContextState;

  constructor(address: Address, context: ContextState) {
    // PoCL frees a released sampler under the launches that are still queued.
    super(new Unretained(address, releaseAfterWork(cl.clReleaseSampler), context.native));
    this.context = context;
  }

  override retain(): void {
    call("clRetainSampler", this.address);
  }
}

/** A sampler, for a kernel's `sampler_t` parameter. */
export function createSampler(context: Context, options: SamplerOptions = {}): Result<Sampler> {
  return apiCall(arguments, 2, () => {
    const owner = live(ContextState, "context", context);
    const { addressing = "clampToEdge", filter = "nearest" } = checkKeys("options", options, [
      "normalized",
      "addressing",
      "filter",
      "properties",
    ]);
    const normalized = Number(flag("normalized", options.normalized));
    const modes = [choice("addressing", addressing, ADDRESSING), choice("filter", filter, FILTERS)] as const;
    if (!normalized && (addressing === "repeat" || addressing === "mirroredRepeat")) {
      throw invalid("normalized", options.normalized, `true, which addressing "${addressing}" needs`);
    }
    owner.require((device) => device.facts.imageSupport, "images");
    if (options.properties === undefined) {
      return new SamplerState(create("clCreateSampler", owner.address, normalized, ...modes), owner).handle;
    }
    owner.requireVersion(2, "sampler properties");
    const list = [
      CL.SAMPLER_NORMALIZED_COORDS,
      normalized,
      CL.SAMPLER_ADDRESSING_MODE,
      modes[0],
      CL.SAMPLER_FILTER_MODE,
      modes[1],
    ];
    const address = create(
      "clCreateSamplerWithProperties",
      owner.address,
      propertyList([...list, ...properties(options.properties)]),
    );
    return new SamplerState(address, owner).handle;
  });
}

/** A sampler's modes. */
export function samplerInfo(sampler: Sampler): Result<SamplerInfo> {
  return apiCall(arguments, 1, () => {
    const { address, context } = live(SamplerState, "sampler", sampler);
    return { ...readInfo("clGetSamplerInfo", [address], SAMPLER_INFO, context.version), context: context.handle };
  });
}

/** Releases a sampler. */
export function releaseSampler(sampler: Sampler): Result<void> {
  return release(SamplerState, "sampler", sampler, arguments);
}
