"""The columns that every results.csv has. No column is ever added here."""

_NAMES = """
workload backend status scheme engine dcache_bytes icache_bytes line_bytes instructions
baseline_cycles protected_cycles baseline_cpi protected_cpi overhead_pct icache_hit_pct
dcache_read_hit_pct dcache_write_hit_pct dcache_fills dcache_writebacks read_modify_writes rekeys
timestamp_wraps page_reencryptions engine_busy_cycles data_traffic_bytes tag_traffic_bytes
counter_traffic_bytes node_traffic_bytes reencryption_traffic_bytes added_engine_cycles
added_transfer_cycles added_rmw_cycles added_rekey_cycles added_waiting_cycles timestamp_bytes
onchip_bytes tag_bytes offchip_bytes metadata_hit_pct engine_energy_nj platform cpu clock cores
icache.size icache.assoc dcache.size dcache.assoc line mshrs l2.size l2.assoc memory memory.size
memory.channels warmup guard.scheme guard.engine guard.lanes guard.timestamp_cycles guard.aes_cycles
guard.issue_cycles guard.clock guard.group guard.protect guard.accounting guard.overlap
guard.reorder guard.timestamp_bits guard.on_overflow guard.key guard.ranges guard.queue guard.arity
guard.mac_bytes guard.counters guard.cache.size guard.cache.assoc guard.cache.macs message
program_sha256 compiler simulator format_version
"""

FIRST_COLUMNS = tuple(_NAMES.split())
