"""A network as SQL, Python or ONNX: small back ends of the one evaluation."""
