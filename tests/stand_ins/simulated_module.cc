#include "tests/stand_ins/simulated_backend.h"

extern "C" benchwatch::Backend* BenchwatchBackend1() { return new benchwatch::SimulatedBackend(); }
