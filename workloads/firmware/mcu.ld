/* The memories of platform=mcu. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x42000000, LENGTH = 4M
  SRAM (rw) : ORIGIN = 0x3FC80000, LENGTH = 384K
  PSRAM (rw) : ORIGIN = 0x48000000, LENGTH = 8M
}
ENTRY(_start)
SECTIONS {
  .text : { KEEP(*(.text.reset)) *(.text*) } >FLASH
  .rodata : { *(.rodata* .srodata*) . = ALIGN(16); } >FLASH
  .data : ALIGN(16) { *(.data* .sdata* .got*) . = ALIGN(4); } >SRAM AT>FLASH
  .bss (NOLOAD) : { *(.sbss* .bss*) . = ALIGN(4); } >SRAM
  .psram (NOLOAD) : { *(.psram) } >PSRAM
  /DISCARD/ : { *(.eh_frame*) }

  data_image = LOADADDR(.data);
  data_start = ADDR(.data);
  data_end = ADDR(.data) + SIZEOF(.data);
  bss_start = ADDR(.bss);
  bss_end = ADDR(.bss) + SIZEOF(.bss);
  stack_top = ORIGIN(SRAM) + LENGTH(SRAM);
}
