// Stands in for a libOpenCL that knows nothing of layers. An application that gets it finds no function at all.
extern "C" int not_a_loader() { return 0; }
