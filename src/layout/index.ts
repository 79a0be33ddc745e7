// How data lies in memory, and what kernels declare. Nothing here needs a driver.

export {
  blankComments,
  checkIdentifier,
  cleanSource,
  ENABLE_FLOAT_TYPES,
  isGenerated,
  lineDirective,
  NO_WARNINGS,
} from "./c-text.ts";
export {
  expectedScalar,
  isScalar,
  MAX_VIEW_BYTES,
  NUMERIC_TYPES,
  type NumericName,
  type NumericType,
  numericArray,
  numericType,
  SCALARS,
  type Scalar,
  type ScalarArrays,
  type ScalarName,
  type ScalarOf,
  scalarOfArray,
  storeNumeric,
  type TypedArray,
  toScalar,
  uninitialized,
  type VectorName,
  widestWord,
} from "./elements.ts";
export {
  broadcastShapes,
  checkAxes,
  checkAxis,
  checkShape,
  checkShapeFor,
  lengthOf,
  MOST_AXES,
  type NamedShape,
  requireBroadcast,
  requireShape,
  rowMajorStrides,
  type Shape,
  sameShape,
  shapeError,
  showShape,
} from "./shape.ts";
export { type ParameterDeclaration, parseSignatures } from "./signature.ts";
export type { ParameterType, Signatures, SignatureType } from "./signature-types.ts";
export {
  type ElementType,
  type FieldType,
  isElementType,
  isStruct,
  packOne,
  type Struct,
  type StructFields,
  sameStruct,
  struct,
  typeKey,
} from "./struct.ts";
export { type CheckedStructs, withStructs } from "./struct-checks.ts";
export type { InputOf, ValueOf } from "./values.ts";
export {
  broadcastStrides,
  byteRange,
  diagonalOf,
  isContiguous,
  mergeAxes,
  permuted,
  picked,
  reinterpreted,
  repeatsElements,
  reshaped,
  reversed,
  rowMajorView,
  sameView,
  sliced,
  type View,
  viewsOverlap,
  windowed,
} from "./view.ts";
export { planWalk, type Track, type Walk, type WalkForm } from "./walk.ts";
