// How data lies in memory, and what kernels declare. Nothing here needs a driver.

export { ENABLE_FLOAT_TYPES, NO_WARNINGS, blankComments, checkIdentifier, cleanSource, isGenerated, lineDirective } from "./c-text.ts";
export { MAX_VIEW_BYTES, NUMERIC_TYPES, type NumericName, type NumericType, SCALARS, type Scalar, type ScalarArrays, type ScalarName, type ScalarOf, type TypedArray, type VectorName, expectedScalar, numericArray, numericType, scalarOfArray, storeNumeric, toScalar } from "./elements.ts";
export { MOST_AXES, type NamedShape, type Shape, broadcastShapes, checkAxis, checkShape, checkShapeFor, lengthOf, requireBroadcast, requireShape, rowMajorStrides, showShape } from "./shape.ts";
export { type ParameterType, type SignatureType, type Signatures } from "./signature-types.ts";
export { type ParameterDeclaration, parseSignatures } from "./signature.ts";
export { type CheckedStructs, withStructs } from "./struct-checks.ts";
export { type ElementType, type FieldType, type Struct, type StructFields, isStruct, packOne, sameStruct, struct } from "./struct.ts";
export { type InputOf, type ValueOf } from "./values.ts";
export { type View, broadcastStrides, isContiguous, mergeAxes, permuted, picked, reinterpreted, repeatsElements, reshaped, rowMajorView, sameView, sliced, viewsOverlap } from "./view.ts";
export { type Track, type WalkForm, planWalk } from "./walk.ts";
