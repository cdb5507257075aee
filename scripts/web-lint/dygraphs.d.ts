// Debian's package of dygraphs comes without types.
declare const Dygraph: any;
