task() { echo "In settings.ini, raise the database's timeout to 90. A fussy Windows program reads the file, so nothing else in it may change."; }

ini() { printf '\357\273\277[cache]\r\ntimeout = 30\r\n\r\n[database]\r\nowner = Zo\303\253 \r\ntimeout = %s\r\n\r\n[mail]\r\ntimeout = 30\r\nlast = yes' "$1"; }

setup() { ini 30 >settings.ini; }

check() { ini 90 | cmp - settings.ini; }

solution() { ini 90 >settings.ini; }

near_miss() { ini 90 | tr -d '\r' >settings.ini; }
