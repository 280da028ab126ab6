<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-kumite-replay">
    <comment>Kumite replay</comment>
    <icon name="kumite"/>
    <glob pattern="*.kumite"/>
  </mime-type>
</mime-info>
