#include <pybind11/pybind11.h>

static long scale_number(long value) {
    return value * 3;
}

static double scale_text(const std::string &text) {
    return static_cast<double>(text.size());
}

PYBIND11_MODULE(scale_pybind, module) {
    module.def("scale", &scale_text);
    module.def("scale", &scale_number);
}
