// Clang's CUDA wrapper includes this header of cuRAND's, which the pinned toolkit leaves out.
