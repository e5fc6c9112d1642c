// `make wasm` writes this module into dist/.
/** The compressed WebAssembly in base64, or "" in a package that was built without Emscripten. */
declare const binary: string;
export default binary;
