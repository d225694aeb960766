# Installs solo on Windows: irm ADDRESS/install.ps1 | iex
#
#   SOLO_INSTALL_DIR  where it goes (default: $PREFIX\bin, else ~\.local\bin)
#   SOLO_VERSION      which release (default: the latest)
#   SOLO_BASE_URL     a folder that holds a release's files, or a GitHub .../releases
#
# All of it is one block, so a download that is cut short runs nothing and the
# caller's session keeps its variables. It throws, as exit would close that session.
& {
	$ErrorActionPreference = 'Stop'
	$ProgressPreference = 'SilentlyContinue'
	$base = '' # make dist writes the release's address here

	$version = "$env:SOLO_VERSION" -replace '^(latest$|v)'
	if ($env:SOLO_BASE_URL) { $base = $env:SOLO_BASE_URL.TrimEnd('/') }
	if (-not $base) { throw 'this copy knows no address; set SOLO_BASE_URL to the folder that holds the release' }
	if ($base.EndsWith('/releases')) { $base += if ($version) { "/download/v$version" } else { '/latest/download' } }

	# A 32-bit PowerShell gives the machine's own CPU in the first of these.
	$arch = "$env:PROCESSOR_ARCHITEW6432".ToLower()
	if (-not $arch) { $arch = "$env:PROCESSOR_ARCHITECTURE".ToLower() }

	$dir = $env:SOLO_INSTALL_DIR
	if (-not $dir) { $dir = Join-Path $(if ($env:PREFIX) { $env:PREFIX } else { Join-Path $HOME '.local' }) 'bin' }
	$dir = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($dir)
	$target = Join-Path $dir 'solo.exe'

	# Windows PowerShell may not offer TLS 1.2 unasked. 0 leaves the choice to the system.
	if ([int][Net.ServicePointManager]::SecurityProtocol) { [Net.ServicePointManager]::SecurityProtocol = [Net.ServicePointManager]::SecurityProtocol -bor 'Tls12' }
	function Get-ReleaseFile($name) {
		try { , [Net.WebClient]::new().DownloadData("$base/$name") }
		catch { throw "cannot download $base/${name}; check the network, SOLO_BASE_URL and SOLO_VERSION ($_)" }
	}

	$wanted = if ($version) { [regex]::Escape($version) } else { '[\w.+-]+' }
	$sums = [Text.Encoding]::UTF8.GetString((Get-ReleaseFile 'SHA256SUMS'))
	if ($sums -notmatch "([0-9a-f]{64})\s+\*?(solo_${wanted}_windows_$arch\.zip)") { throw "$base has no $("solo $version".Trim()) for windows/$arch" }
	$want, $name = $Matches[1], $Matches[2]
	$archive = Get-ReleaseFile $name
	$got = [BitConverter]::ToString([Security.Cryptography.SHA256]::Create().ComputeHash($archive)) -replace '-'
	if ($got -ne $want) { throw "$name does not match its SHA-256, so nothing was changed; try again" }

	Add-Type -AssemblyName System.IO.Compression, System.IO.Compression.FileSystem
	$id = [Guid]::NewGuid().ToString('n')
	$staged = Join-Path $dir ".solo-new-$id.exe"
	$null = [IO.Directory]::CreateDirectory($dir)
	try {
		$zip = [IO.Compression.ZipArchive]::new([IO.MemoryStream]::new($archive))
		[IO.Compression.ZipFileExtensions]::ExtractToFile($zip.GetEntry('solo.exe'), $staged)
		$installed = & $staged --version
		if ($LASTEXITCODE) { throw 'the new solo does not run here, so nothing was changed' }
		# A running program can be renamed but not removed, so the next install may be the one to remove it.
		if ([IO.File]::Exists($target)) { [IO.File]::Replace($staged, $target, (Join-Path $dir ".solo-old-$id")) }
		else { [IO.File]::Move($staged, $target) }
	} finally {
		foreach ($file in [IO.Directory]::GetFiles($dir, '.solo-old-*') + $staged) {
			Remove-Item -LiteralPath $file -Force -ErrorAction Ignore
		}
	}

	"Installed $installed as $target"
	if (("$env:PATH".Split([IO.Path]::PathSeparator) -replace '[\\/]$') -notcontains ($dir -replace '[\\/]$')) {
		'Its folder is not on PATH. Run this, then open a new terminal:'
		"  [Environment]::SetEnvironmentVariable('Path', '$($dir -replace "'", "''");' + [Environment]::GetEnvironmentVariable('Path', 'User'), 'User')"
	}
}
