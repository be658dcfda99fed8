"""The AES-GCM engine in SystemVerilog, beside the formula and beside Zhang's FPGA."""
