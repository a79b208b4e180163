"""A fitted model as ONNX, or as a MATLAB function."""
