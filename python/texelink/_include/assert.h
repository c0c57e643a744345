// assert is built into NVRTC.
